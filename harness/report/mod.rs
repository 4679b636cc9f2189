//! `report.json`, and the reports that are made from it.

mod model;

pub use model::{CaseReport, FORMAT, Package, Provenance, Report, Shard, Status};
