//! Which release a report is about.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use crate::report::ReportError;
use crate::report::text::list;
use crate::report::totals::TargetCases;
use crate::targets::name::version;

/// The versions that share their first two numbers, prereleases included. testfx services them on one branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReleaseLine {
    pub(super) major: u32,
    pub(super) minor: u32,
}

impl ReleaseLine {
    /// The release that a target's version belongs to.
    pub(super) fn of(target: &str) -> Option<ReleaseLine> {
        version(target).map(|version| ReleaseLine { major: version.major(), minor: version.minor() })
    }

    /// The named release, which must be among the targets, or else their newest.
    pub(super) fn choose(named: Option<Self>, targets: &[&TargetCases]) -> Result<Option<Self>, ReportError> {
        let present: BTreeSet<_> = targets.iter().filter_map(|it| ReleaseLine::of(it.target)).collect();
        let Some(absent) = named.filter(|named| !present.contains(named)) else {
            return Ok(named.or(present.last().copied()));
        };
        let others = if present.is_empty() { String::new() } else { format!(", or name one of {}", list(present)) };
        Err(ReportError::Readiness(format!(
            "the report has no run of MSTest {absent} through the built-in client: run a version of it{others}"
        )))
    }
}

impl FromStr for ReleaseLine {
    type Err = String;

    fn from_str(text: &str) -> Result<ReleaseLine, String> {
        let read = || {
            let (major, minor) = text.trim().split_once('.')?;
            Some(ReleaseLine { major: major.parse().ok()?, minor: minor.parse().ok()? })
        };
        read().ok_or_else(|| "write the first two numbers of a version, such as 4.5".to_owned())
    }
}

impl fmt::Display for ReleaseLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)
    }
}
