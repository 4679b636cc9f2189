//! The list of changes that no client can see.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::Result;
use crate::sites::Site;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invisible {
    #[serde(default, rename = "invisible")]
    entries: Vec<Entry>,
}

/// It covers the sites that match all that it names.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    method: Option<String>,
    sites: Option<Vec<String>>,
    callee: Option<String>,
    reason: String,
}

impl Entry {
    fn covers(&self, site: &Site) -> bool {
        let matches = |glob: &str, name: &str| WildMatch::new(glob).matches(name);
        self.method.as_ref().is_none_or(|glob| matches(glob, &site.method))
            && self.sites.as_ref().is_none_or(|offsets| offsets.contains(&site.offset))
            && self.callee.as_ref().is_none_or(|glob| site.callee.as_ref().is_some_and(|name| matches(glob, name)))
    }
}

impl Invisible {
    pub fn load(file: &Path, sites: &[Site]) -> Result<Invisible> {
        let read = || Invisible::parse(&fs::read_to_string(file)?, sites);
        read().map_err(|cause| format!("cannot use {}: {cause}", file.display()).into())
    }

    pub fn parse(text: &str, sites: &[Site]) -> Result<Invisible> {
        let list: Invisible = toml::from_str(text)?;
        for entry in &list.entries {
            if entry.reason.trim().is_empty() || (entry.method.is_none() && entry.callee.is_none()) {
                return Err(format!("an entry needs a reason, and a method or a callee: {entry:?}").into());
            }
            if !sites.iter().any(|site| entry.covers(site)) {
                return Err(format!("an entry matches no site, so correct or delete it: {entry:?}").into());
            }
        }
        Ok(list)
    }

    /// Why no client can see a change at this site, if the list says so.
    pub fn reason(&self, site: &Site) -> Option<&str> {
        self.entries.iter().find(|entry| entry.covers(site)).map(|entry| entry.reason.as_str())
    }
}
