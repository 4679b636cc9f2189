//! The snapshots that would accept a change, as a folder and as a patch. Applying the patch takes only Git.

use std::path::{Component, Path};
use std::{env, fs};

use crate::report::{CaseReport, OutDir};
use crate::suite::SuiteError;
use crate::suite::snapshots::Snapshots;
use similar::TextDiff;

use super::write;

pub(super) const PATCH_FILE: &str = "snapshots.patch";
const SNAPSHOTS_FOLDER: &str = "snapshots";
/// What a patch calls a file that is not there, on every system.
const NO_FILE: &str = "/dev/null";

/// Writes both to `out` if the cases differ from the snapshots in `folder`. Returns how many files differ.
pub(super) fn write_accepted(folder: &Path, cases: &[CaseReport], out: &OutDir) -> Result<usize, SuiteError> {
    let unreadable = |cause| SuiteError::Usage(format!("cannot read the snapshots in {}: {cause}", folder.display()));
    let checked_in = if folder.exists() { Snapshots::load(folder).map_err(unreadable)? } else { Snapshots::default() };
    let accepted = checked_in.accepting(cases);
    let edits = checked_in.edits_towards(&accepted);
    if edits.is_empty() {
        return Ok(0);
    }

    let mut patch = String::new();
    for edit in &edits {
        let file = folder.join(&edit.path);
        patch += &file_patch(&name_in_checkout(&file)?, fs::read_to_string(&file).ok(), edit.contents());
    }
    write(out, PATCH_FILE, &patch)?;
    for file in Snapshots::default().edits_towards(&accepted) {
        write(out, Path::new(SNAPSHOTS_FOLDER).join(&file.path), &file.contents().unwrap_or_default())?;
    }
    Ok(edits.len())
}

fn file_patch(name: &str, before: Option<String>, after: Option<String>) -> String {
    // The tab ends a name that has spaces.
    let header = |side, text: &Option<String>| if text.is_some() { format!("{side}/{name}\t") } else { NO_FILE.into() };
    let (old_name, new_name) = (header("a", &before), header("b", &after));
    let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
    TextDiff::from_lines(&before, &after).unified_diff().header(&old_name, &new_name).to_string()
}

/// A file's path from the current folder, as Git writes it.
fn name_in_checkout(file: &Path) -> Result<String, SuiteError> {
    let relative = env::current_dir().ok().and_then(|root| file.strip_prefix(root).ok()).unwrap_or(file);
    let names = relative.components().filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(name) => Ok(name.to_string_lossy()),
        _ => Err(SuiteError::Usage(format!(
            "the snapshot {} is outside the current folder: run this in the root of the checkout that has it",
            file.display()
        ))),
    });
    Ok(names.collect::<Result<Vec<_>, _>>()?.join("/"))
}
