//! `report.json`, and the reports that are made from it.

mod compare;
mod entry;
mod error;
mod file;
mod html;
mod junit;
mod markdown;
mod merge;
mod model;
pub(crate) mod name;
mod out_dir;
mod readiness;
mod subject;
mod summary;
pub mod terminal;
mod text;
mod trx;

pub use compare::{Comparison, compare};
pub use error::Error;
pub use merge::merge;
pub use model::{BUILTIN, CaseReport, FORMAT, Package, Provenance, Report, Shard, Status};
pub use out_dir::OutDir;
pub use readiness::readiness;
pub use text::plain;
