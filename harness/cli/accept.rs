//! `run --accept`.

use std::collections::BTreeSet;
use std::path::Path;

use crate::contract::clause::Clause;
use crate::report::{ChangeKind, ChangedPart, plain};

use crate::suite::snapshots::Snapshots;
use crate::suite::{Session, SuiteError};

use super::console::print;

/// Brings the files in `folder` into line with the cases, and shows each change.
pub(super) fn accept(snapshots: &mut Snapshots, folder: &Path, session: &Session) -> Result<(), SuiteError> {
    let failed = |error| SuiteError::Harness(format!("cannot write to the snapshots in {}: {error}", folder.display()));
    let accepted = snapshots.accepting(&session.steady_cases());
    let broken_before = broken_clauses(session, snapshots);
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
    for clause in broken_before.difference(&broken_clauses(session, &accepted)) {
        print(&format!("WARNING  You have accepted a new failure of {clause}. From now on it is a known gap.\n"));
    }
    *snapshots = accepted;
    Ok(())
}

/// The clauses that fail in a case whose snapshot does not expect that.
fn broken_clauses(session: &Session, snapshots: &Snapshots) -> BTreeSet<Clause> {
    let changes = session.report(Some(snapshots)).cases.into_iter().flat_map(|case| case.changes);
    let broken = changes.filter_map(|change| match change.about {
        ChangedPart::Clause(clause) if change.kind == ChangeKind::NewFailure => Some(clause),
        _ => None,
    });
    broken.collect()
}
