//! What a target was built from, as reports record it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// Its name, with the version resolved, such as `mstest@4.5.3`.
    pub name: String,
    /// Whether it is a prototype, which says nothing about a release.
    pub prototype: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub framework: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sdk: Option<String>,
    pub packages: Vec<Package>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Package {
    pub id: String,
    pub version: String,
    /// NuGet's content hash: a SHA-512, in Base64.
    pub sha512: String,
}
