//! `run --accept`.

use std::path::Path;

use crate::report::{CaseReport, plain};
use crate::suite::SuiteError;
use crate::suite::snapshots::Snapshots;

use super::console::print;

/// Brings the files in `folder` into line with the cases, and shows each change.
pub(super) fn accept(snapshots: &mut Snapshots, folder: &Path, cases: &[CaseReport]) -> Result<(), SuiteError> {
    let failed = |error| SuiteError::Harness(format!("cannot write to the snapshots in {}: {error}", folder.display()));
    let accepted = snapshots.accepting(cases);
    for edit in snapshots.edits_towards(&accepted) {
        edit.apply(folder).map_err(failed)?;
        let path = plain(&folder.join(&edit.path).to_string_lossy());
        let diff: String = edit.diff().lines().map(|line| plain(line) + "\n").collect();
        print(&if edit.contents().is_some() {
            format!("ACCEPTED  {path}\n{diff}\n")
        } else {
            format!("REMOVED  {path}\n")
        });
    }
    *snapshots = accepted;
    Ok(())
}
