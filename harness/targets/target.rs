//! The names of targets, and the matrix of those that are tested.

use std::fmt;

use serde::Deserialize;

use super::{NuGetVersion, TargetError};
use crate::text::suggestion;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    /// The family's name, in lower case.
    pub family: String,
    /// The version of the family's package. `reference` has none.
    pub version: Option<NuGetVersion>,
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            Some(version) => write!(out, "{}@{version}", self.family),
            None => out.write_str(&self.family),
        }
    }
}

#[derive(Deserialize)]
struct Matrix {
    default: Vec<String>,
    others: Vec<String>,
    official: Vec<String>,
    dotnet: Vec<String>,
}

pub fn defaults() -> Vec<Target> {
    listed(|matrix| matrix.default)
}

pub fn official_defaults() -> Vec<Target> {
    listed(|matrix| matrix.official)
}

pub fn dotnet_defaults() -> Vec<Target> {
    listed(|matrix| matrix.dotnet)
}

/// Every target that CI runs, the defaults first.
pub fn matrix() -> Vec<Target> {
    listed(|matrix| [matrix.default, matrix.others].concat())
}

fn listed(select: fn(Matrix) -> Vec<String>) -> Vec<Target> {
    let matrix = toml::from_str(include_str!("../../dotnet-targets/matrix.toml")).expect("the matrix is valid");
    let target = |name: &String| {
        let (family, version) = split(name).expect("the matrix has valid versions");
        Target { family: family.to_owned(), version }
    };
    select(matrix).iter().map(target).collect()
}

pub(super) fn is_file(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".toml")
}

/// Splits `NAME[@VERSION]`.
pub(super) fn split(name: &str) -> Result<(&str, Option<NuGetVersion>), TargetError> {
    let name = name.trim();
    let Some((family, version)) = name.rsplit_once('@').filter(|_| !is_file(name)) else { return Ok((name, None)) };
    let with_advice = |invalid| {
        TargetError::Usage(match version.trim_start_matches(['v', 'V']).parse::<NuGetVersion>() {
            Ok(close) => format!("{version:?} is not an exact version: did you mean {family}@{close}?"),
            Err(_) => format!("{invalid}, or `{family}` alone for the newest"),
        })
    };
    Ok((family, Some(version.parse().map_err(with_advice)?)))
}

pub(super) fn unknown(name: &str, known: Vec<&str>) -> TargetError {
    let advice = suggestion(name, known.iter().copied());
    let known = known.join(", ");
    TargetError::Usage(format!(
        "there is no target {name:?}{advice}\nA target is the path of a .toml file, or one of {known}."
    ))
}
