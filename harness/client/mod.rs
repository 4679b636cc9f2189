//! The proposal's client side: run tests on a warm host, stop a run, and know whether the host is quiet.
//!
//! ```no_run
//! # use mtp_conformance_base as mtp_conformance;
//! use std::time::Duration;
//!
//! use mtp_conformance::client::{Host, Options, Request, Reuse};
//! use mtp_conformance::process::Launch;
//! use mtp_conformance::wire::RunId;
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let host = Host::launch(&Launch::new("dotnet", ["Tests.dll"]), Options::default()).await?;
//! let run = host.start(Request::run(RunId::random()).on_update(|update, stopper| {
//!     if update.has_final_failure() {
//!         stopper.request_stop(Duration::from_secs(5));
//!     }
//! }))?;
//! let outcome = run.wait().await?;
//! match outcome.reuse {
//!     Reuse::Reusable => { /* change shared state, and start the next run */ }
//!     Reuse::Unknown | Reuse::No(_) => drop(host.discard().await?),
//! }
//! # Ok(())
//! # }
//! ```
//!
//! Stopping a run and cancelling a wait are separate. [`Run::request_stop`] keeps the request pending and
//! keeps dispatching its updates. Dropping [`Run::wait`]'s future sends nothing and guarantees nothing: the
//! host then refuses further runs until that one has drained.

mod connection;
mod controller;
mod host;
mod launch;
mod outcome;
mod request_table;
mod run;
#[cfg(test)]
mod tests;

pub use host::{Host, Options};
pub use launch::{Connections, LaunchError, accept, spawn};
pub use outcome::{Abort, Outcome, Refusal, Reuse, Status, Taint};
pub use run::{Request, Run, Stopper, Update, WaitError};
