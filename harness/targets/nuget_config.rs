//! The feeds that a repository restores its own dependencies from.

use std::fs;

use serde::Deserialize;

use super::{TargetError, feed};

const FILE_NAMES: [&str; 3] = ["nuget.config", "NuGet.config", "NuGet.Config"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NuGetConfig {
    package_sources: ConfigSection,
    disabled_package_sources: ConfigSection,
}

#[derive(Default, Deserialize)]
struct ConfigSection {
    #[serde(default, rename = "$value")]
    edits: Vec<ConfigEdit>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ConfigEdit {
    Add {
        #[serde(rename = "@key")]
        key: String,
        #[serde(rename = "@value")]
        value: String,
    },
    Clear,
    #[serde(other)]
    Other,
}

impl ConfigSection {
    fn settings(self) -> Vec<(String, String)> {
        let mut settings = vec![];
        for edit in self.edits {
            match edit {
                ConfigEdit::Add { key, value } => settings.push((key, value)),
                ConfigEdit::Clear => settings.clear(),
                ConfigEdit::Other => {}
            }
        }
        settings
    }
}

/// The named feeds, else those in `MTP_CONFORMANCE_FEED`, else the sources in the current folder's `NuGet.config`.
pub fn feeds_of_checkout(named: &[String]) -> Result<Vec<String>, TargetError> {
    let feeds = feed::named_or_in_environment(named);
    if !feeds.is_empty() {
        return Ok(feeds);
    }
    let failed = |problem: String| {
        TargetError::Usage(format!(
            "there is no feed for the packages' dependencies, since {problem}: name one in the template's `feed` \
             input, or with --feed"
        ))
    };
    let found = FILE_NAMES.iter().find_map(|name| Some((name, fs::read_to_string(name).ok()?)));
    let (name, text) = found.ok_or_else(|| failed("this folder has no NuGet.config that can be read".to_owned()))?;
    match enabled_sources(&text) {
        Ok(sources) if sources.is_empty() => Err(failed(format!("{name} has no source"))),
        Ok(sources) => Ok(sources),
        Err(cause) => Err(failed(format!("{name} is not valid ({cause})"))),
    }
}

fn enabled_sources(text: &str) -> Result<Vec<String>, quick_xml::DeError> {
    let config: NuGetConfig = quick_xml::de::from_str(text.trim_start_matches('\u{feff}'))?;
    let disabled = config.disabled_package_sources.settings();
    let is_disabled = |source: &str| {
        disabled.iter().any(|(key, value)| key.eq_ignore_ascii_case(source) && value.eq_ignore_ascii_case("true"))
    };
    let sources = config.package_sources.settings().into_iter();
    Ok(sources.filter(|(key, _)| !is_disabled(key)).map(|(_, address)| address).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_package_sources_that_are_in_force_count() {
        let config = r#"<?xml version="1.0" encoding="utf-8"?>
            <configuration>
              <packageSources>
                <add key="cleared" value="cleared" />
                <clear />
                <!-- A comment -->
                <add key="first" value="a&amp;b" protocolVersion="3" />
                <remove key="unknown" />
                <add key="off" value="off" />
                <add key="last" value="last" />
              </packageSources>
              <auditSources><add key="audit" value="audit" /></auditSources>
              <disabledPackageSources><clear /><add key="OFF" value="true" /></disabledPackageSources>
            </configuration>"#;
        assert_eq!(super::enabled_sources(config).unwrap(), ["a&b", "last"]);
    }
}
