//! The command line, as its users run it.

mod candidate;
mod contract;
mod decision;
mod diagnosis;
mod expectations;
mod faults;
mod next_steps;
mod released;
mod rewritten;
mod usage;
