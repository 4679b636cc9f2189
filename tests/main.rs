//! The tests that need no `main` of their own. They are one program, since each program is linked again after any edit.

mod browser;
#[cfg(unix)]
mod ci;
mod cli;
mod clients;
mod drain;
#[cfg(unix)]
mod packages;
mod reports;
mod support;
