//! `report.json`, and the reports that are made from it.

mod answers;
mod cause;
mod change;
mod compare;
mod error;
mod failure;
mod file;
mod html;
mod json;
mod junit;
mod markdown;
mod merge;
mod model;
mod out_dir;
mod readiness;
mod result;
mod reuse;
mod summary;
pub mod terminal;
mod test_list;
mod text;
mod totals;
mod trx;

pub use change::{CaseChange, ChangeKind, ChangedPart, changes_between, rank_changes};
pub use compare::compare;
pub use error::ReportError;
pub use file::{REPORT_JSON, folder_of};
pub use merge::merge;
pub use model::{BUILTIN, CaseReport, CaseStatus, FORMAT, RunReport, Shard};
pub use out_dir::OutDir;
pub use readiness::{ReleaseLine, readiness};
pub use text::plain;
