//! `report.json`, and the reports that are made from it.

mod error;
mod file;
mod merge;
mod model;
mod out_dir;
mod subject;
pub mod terminal;
mod text;

pub use error::Error;
pub use merge::merge;
pub use model::{CaseReport, FORMAT, Package, Provenance, Report, Shard, Status};
pub use out_dir::OutDir;
pub use text::plain;
