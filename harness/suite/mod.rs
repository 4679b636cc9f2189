//! From names to a gated report: selection, scheduling, snapshots and the gate.

mod client;
pub mod gate;
pub mod snapshots;
mod subject;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};
use wildmatch::WildMatch;

pub use self::client::ClientChoice;
pub use self::subject::{Subject, load};
use crate::history::LoadError;
use crate::scenarios::{self, Scenario};
use crate::suggest::suggestion;
use crate::{report, targets};

/// Why the suite could not be run. A host that misbehaves is never an error: it gets a verdict.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command was wrong.
    #[error("{0}")]
    Usage(String),
    /// A filter matched nothing.
    #[error("{0}")]
    NothingSelected(String),
    /// The machine let the harness down.
    #[error("{0}")]
    Harness(String),
    /// A target could not be resolved or built.
    #[error(transparent)]
    Target(#[from] targets::Error),
    /// A report could not be read or written.
    #[error(transparent)]
    Report(#[from] report::ReportError),
    /// A history could not be read.
    #[error("cannot read the history {}: {cause}", path.display())]
    History {
        /// The file.
        path: PathBuf,
        /// Why.
        cause: LoadError,
    },
}

/// The scenarios that any of the globs matches, or all of them. A scenario's name stands for its variants.
pub fn select(globs: &[String]) -> Result<Vec<&'static Scenario>, Error> {
    let group = |scenario: &'static Scenario| scenario.name.split('/').next().unwrap_or_default();
    let all = scenarios::all();
    if let Some(glob) = globs.iter().find(|glob| !all.iter().any(|scenario| matches(glob, &scenario.name))) {
        let names = all.iter().flat_map(|scenario| [group(scenario), &scenario.name]);
        let close = suggestion(glob, names);
        return Err(Error::NothingSelected(format!(
            "no scenario matches `{glob}`: `mtp-conformance list` shows them{close}"
        )));
    }
    Ok(all
        .iter()
        .filter(|scenario| globs.is_empty() || globs.iter().any(|glob| matches(glob, &scenario.name)))
        .collect())
}

/// Whether a glob matches `NAME/VARIANT`, or `NAME` alone.
pub fn matches(glob: &str, scenario: &str) -> bool {
    let glob = WildMatch::new_case_insensitive(glob.trim().trim_end_matches('/'));
    glob.matches(scenario) || glob.matches(scenario.split('/').next().unwrap_or_default())
}

/// Names a selection, so that `merge` can tell the shards of different ones apart.
pub fn digest<'a>(cases: impl Iterator<Item = (&'a Subject, &'a Scenario)>) -> String {
    let names = cases.map(|(subject, scenario)| format!("{} {} {}\n", subject.target, subject.client, scenario.name));
    HEXLOWER.encode(&Sha256::digest(names.collect::<String>())[..8])
}

/// How many cases run at once by default. Cases spend most of their time waiting, so it is more than there
/// are processors.
pub fn default_jobs() -> usize {
    (thread::available_parallelism().map_or(1, NonZeroUsize::get) * 4).min(32)
}

/// Does `work` for the numbers below `count`, in order and `jobs` at a time. Each result goes to `done` on
/// this thread, as it comes.
pub fn in_parallel<T: Send>(
    jobs: usize,
    count: usize,
    work: impl Fn(usize) -> T + Sync,
    mut done: impl FnMut(usize, T),
) {
    let (next, (sender, results)) = (AtomicUsize::new(0), mpsc::channel());
    thread::scope(|scope| {
        for sender in vec![sender; jobs.min(count)] {
            let (next, work) = (&next, &work);
            scope.spawn(move || {
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                numbers
                    .take_while(|&number| number < count)
                    .try_for_each(|number| sender.send((number, work(number))).ok())
            });
        }
        results.into_iter().for_each(|(number, result)| done(number, result));
    });
}
