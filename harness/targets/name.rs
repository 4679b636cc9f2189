//! The names of targets and clients, as a report has them: `FAMILY[@VERSION]`.

use super::NuGetVersion;

pub fn family(name: &str) -> &str {
    name.split_once('@').map_or(name, |(family, _)| family)
}

pub fn version(name: &str) -> Option<NuGetVersion> {
    name.split_once('@')?.1.parse().ok()
}
