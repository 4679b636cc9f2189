//! `run --accept`.

use std::path::Path;

use mtp_conformance::report::CaseReport;
use mtp_conformance::suite::snapshots::{self, Key, Snapshots};
use mtp_conformance::suite::{Error, gate};

use super::console::print;

/// Writes the snapshots that differ, earlier versions first, so that a later one that agrees adds no file.
pub(super) fn accept<'a>(
    snapshots: &mut Snapshots,
    folder: &Path,
    cases: impl Iterator<Item = &'a CaseReport>,
) -> Result<(), Error> {
    let failed = |error| Error::Harness(format!("cannot write to the snapshots in {}: {error}", folder.display()));
    let sound = cases.filter(|case| case.problems.is_empty() && gate::inexcusable(&case.judgement).is_empty());
    let key = |case: &CaseReport| Key::of(&case.target, &case.client, &case.scenario);
    let mut texts: Vec<_> = sound.map(|case| (key(case), snapshots::text_of(&case.judgement))).collect();
    texts.sort();
    for (key, text) in texts {
        let (path, old) = (folder.join(key.path()), snapshots.expected(&key).map(|(_, old)| old.to_owned()));
        let diff = snapshots::diff(("before", "accepted"), &old.unwrap_or_default(), &text);
        if snapshots.accept(folder, key, text).map_err(failed)? {
            print(&format!("ACCEPTED  {}\n{diff}\n", path.display()));
        }
    }
    for path in snapshots.remove_stale(folder).map_err(failed)? {
        print(&format!("REMOVED  {}\n", folder.join(path).display()));
    }
    Ok(())
}
