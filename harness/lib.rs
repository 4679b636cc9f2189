//! The cancel-and-drain contract for Microsoft Testing Platform hosts, and its conformance harness.

pub mod case;
pub mod check;
pub mod cli;
pub mod client;
pub mod contract;
pub mod drain;
pub mod history;
pub mod judge;
pub mod process;
pub mod reference;
pub mod relay;
pub mod report;
#[path = "../scenarios/mod.rs"]
pub mod scenarios;
pub mod selftest;
pub mod suite;
pub mod tap;
pub mod targets;
pub mod text;
pub mod wire;
