//! What a target was built from, as reports record it.

use serde::{Deserialize, Serialize};

/// What a target, or a client, really was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// Its name, with the version resolved, such as `mstest@4.5.3`.
    pub name: String,
    /// Whether it is a prototype, which says nothing about a release.
    pub prototype: bool,
    /// The target framework that it was built for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub framework: Option<String>,
    /// The version of the .NET SDK that built it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sdk: Option<String>,
    /// The packages that it loads.
    pub packages: Vec<Package>,
}

/// A NuGet package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Package {
    /// Its ID.
    pub id: String,
    /// Its version.
    pub version: String,
    /// NuGet's content hash: a SHA-512, in Base64.
    pub sha512: String,
}
