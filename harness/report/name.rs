//! The names of targets and clients, as a report has them: `FAMILY[@VERSION]`.

use semver::Version;

/// A name without its version.
pub(crate) fn family(name: &str) -> &str {
    name.split_once('@').map_or(name, |(family, _)| family)
}

/// The version in a name, if it has one.
pub(crate) fn version(name: &str) -> Option<Version> {
    Version::parse(name.split_once('@')?.1).ok()
}
