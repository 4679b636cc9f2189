//! Finds the files outside its own folder that a build read.
//!
//! A target's properties can bring in a file as an import, a reference, a source or the input of any task. MSBuild keeps
//! no list of all these, but its detailed log names each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// What may come before and after a path in the log. A path may also contain these.
const DELIMITERS: [char; 7] = [' ', '"', '\'', ';', ',', '=', ':'];
/// What starts an absolute path, and how many letters of a drive come before that.
const ROOT: &str = if cfg!(windows) { r":\" } else { "/" };
const DRIVE: usize = if cfg!(windows) { 1 } else { 0 };
const MAX_INNER_DELIMITERS: usize = 8;

/// The existing files whose absolute paths are in `log`, except those in the `known` folders.
pub(super) fn named_in(log: &str, known: &[&Path]) -> Vec<PathBuf> {
    let mut candidates = BTreeSet::new();
    for line in log.lines() {
        let starts = line.match_indices(ROOT).filter_map(|(at, _)| at.checked_sub(DRIVE));
        let starts = starts.filter(|&at| at == 0 || line.get(..at).is_some_and(|before| before.ends_with(DELIMITERS)));
        for rest in starts.map(|at| &line[at..]) {
            if !known.iter().any(|folder| rest.starts_with(&*folder.to_string_lossy())) {
                let ends = rest.match_indices(DELIMITERS).map(|(at, _)| at).chain([rest.len()]);
                candidates.extend(ends.take(MAX_INNER_DELIMITERS + 1).map(|end| Path::new(&rest[..end])));
            }
        }
    }
    candidates.into_iter().filter(|path| path.is_file()).map(Path::to_owned).collect()
}
