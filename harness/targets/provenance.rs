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
    /// What ran it, such as `.NET 11.0.0` or `Mono 6.12.0.199`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime: Option<String>,
    #[serde(default, skip_serializing_if = "Assets::is_empty")]
    pub assets: Assets,
    pub packages: Vec<Package>,
}

/// The builds of MTP in its package, by their folder in `lib`, such as `net8.0` and `netstandard2.0`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assets {
    /// The one that the host has, byte for byte. It has none if an overlay replaced it.
    pub loaded: Option<String>,
    pub shipped: Vec<String>,
}

impl Assets {
    fn is_empty(&self) -> bool {
        self.shipped.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Package {
    pub id: String,
    pub version: String,
    /// NuGet's content hash: a SHA-512, in Base64.
    pub sha512: String,
}
