//! The cancel-and-drain contract for Microsoft Testing Platform hosts, and its conformance harness.

pub mod clause;
pub mod client;
pub mod driver;
pub mod history;
pub mod marker;
pub mod process;
pub mod relay;
pub mod report;
pub mod targets;
pub mod verdict;
pub mod wire;
