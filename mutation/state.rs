//! What earlier runs found, so that a run can resume.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use data_encoding::HEXLOWER;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Result;
use crate::suite::Case;

/// The fate of each mutant that has been tried, by its site's ID.
pub type Fates = BTreeMap<String, Fate>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// This case failed twice.
    Killed(Case),
    /// The suite with this digest did not kill it, in the number of cases that reach it.
    Survived { suite: String, cases: usize },
}

impl Fate {
    /// A kill stands when the suite changes. A survivor must be tried again.
    pub fn stands_for(&self, current: &str) -> bool {
        match self {
            Fate::Killed(_) => true,
            Fate::Survived { suite, .. } => suite == current,
        }
    }
}

pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let hash = parts.into_iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]));
    HEXLOWER.encode(&hash.finalize()[..8])
}

pub fn load<T: DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    match fs::read(file) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read
            .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
            .map_err(|cause| format!("cannot read {}: {cause}; delete it to start again", file.display()).into()),
    }
}

/// The file appears whole or not at all.
pub fn save(file: &Path, value: &impl Serialize) -> Result<()> {
    let draft = file.with_extension("draft");
    fs::write(&draft, serde_json::to_vec_pretty(value)?)
        .and_then(|()| fs::rename(&draft, file))
        .map_err(|cause| format!("cannot write {}: {cause}", file.display()).into())
}
