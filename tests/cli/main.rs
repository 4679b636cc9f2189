//! The command line, as its users run it.

mod candidate;
mod contract;
mod expectations;
mod faults;
mod gate;
#[path = "../support/mod.rs"]
mod support;
mod usage;
