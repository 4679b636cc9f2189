//! The cancel-and-drain contract for Microsoft Testing Platform hosts, and its conformance harness.

pub mod case;
pub mod check;
pub mod clause;
pub mod client;
pub mod drain;
pub mod driver;
pub mod history;
pub mod judge;
pub mod marker;
pub mod messages;
pub mod process;
pub mod proxy;
pub mod reference;
pub mod relay;
pub mod report;
mod rules;
#[path = "../scenarios/mod.rs"]
pub mod scenarios;
pub mod selftest;
pub mod suggest;
pub mod suite;
pub mod tap;
pub mod targets;
mod transcript;
pub mod verdict;
pub mod wire;
