//! `report.json`, and the reports that are made from it.

mod compare;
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
mod summary;
pub mod terminal;
mod test_list;
mod text;
mod totals;
mod trx;

pub use compare::{Comparison, compare};
pub use error::ReportError;
pub use merge::merge;
pub use model::{BUILTIN, CaseReport, CaseStatus, FORMAT, Package, Provenance, RunReport, Shard};
pub use out_dir::OutDir;
pub use readiness::{ReleaseLine, readiness};
pub use text::plain;
