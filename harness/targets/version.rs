//! Versions, read, written and ordered as NuGet does. Unlike SemVer, NuGet takes one to four numbers with leading
//! zeros, and ignores letter case.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

/// An exact version in its normalised form, so that two spellings of one version are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct NuGetVersion {
    /// Major, minor, patch and revision.
    numbers: [u32; 4],
    suffix: VersionSuffix,
}

/// A prerelease comes before its release.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum VersionSuffix {
    Prerelease(Vec<PrereleaseLabel>),
    Release,
}

/// One of the parts between dots in `preview.10`. A number comes before any text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum PrereleaseLabel {
    Number(i32),
    Text(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not an exact version: write one like 4.5.3, 4.5.3.1 or 4.6.0-dev")]
pub struct InvalidVersion(String);

impl NuGetVersion {
    pub fn major(&self) -> u32 {
        self.numbers[0]
    }

    pub fn minor(&self) -> u32 {
        self.numbers[1]
    }

    pub fn is_prerelease(&self) -> bool {
        self.suffix != VersionSuffix::Release
    }

    pub fn without_suffix(&self) -> NuGetVersion {
        NuGetVersion { numbers: self.numbers, suffix: VersionSuffix::Release }
    }

    fn read(text: &str) -> Option<NuGetVersion> {
        let (text, metadata) = split_at_first(text, '+');
        if metadata.is_some_and(|metadata| !metadata.split('.').all(is_identifier)) {
            return None;
        }
        let (written_numbers, labels) = split_at_first(text, '-');
        let mut numbers = [0; 4];
        for (index, number) in written_numbers.split('.').enumerate() {
            // NuGet keeps each number in a signed integer of 32 bits.
            *numbers.get_mut(index)? = number.trim().parse::<i32>().ok()?.try_into().ok()?;
        }
        let suffix = match labels {
            Some(labels) => {
                VersionSuffix::Prerelease(labels.split('.').map(PrereleaseLabel::read).collect::<Option<_>>()?)
            }
            None => VersionSuffix::Release,
        };
        Some(NuGetVersion { numbers, suffix })
    }
}

impl PrereleaseLabel {
    fn read(text: &str) -> Option<PrereleaseLabel> {
        let is_padded_number = text.len() > 1 && text.starts_with('0') && text.chars().all(|c| c.is_ascii_digit());
        if !is_identifier(text) || is_padded_number {
            return None;
        }
        // Digits that overflow an integer are text to NuGet.
        let number = text.parse().ok().filter(|number: &i32| number.to_string() == text);
        Some(number.map_or_else(|| PrereleaseLabel::Text(text.to_ascii_lowercase()), PrereleaseLabel::Number))
    }
}

fn split_at_first(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

impl FromStr for NuGetVersion {
    type Err = InvalidVersion;

    fn from_str(text: &str) -> Result<NuGetVersion, InvalidVersion> {
        NuGetVersion::read(text.trim()).ok_or_else(|| InvalidVersion(text.to_owned()))
    }
}

impl TryFrom<String> for NuGetVersion {
    type Error = InvalidVersion;

    fn try_from(text: String) -> Result<NuGetVersion, InvalidVersion> {
        text.parse()
    }
}

impl fmt::Display for NuGetVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch, revision] = self.numbers;
        write!(out, "{major}.{minor}.{patch}")?;
        if revision != 0 {
            write!(out, ".{revision}")?;
        }
        let VersionSuffix::Prerelease(labels) = &self.suffix else { return Ok(()) };
        for (index, label) in labels.iter().enumerate() {
            let separator = if index == 0 { '-' } else { '.' };
            match label {
                PrereleaseLabel::Number(number) => write!(out, "{separator}{number}")?,
                PrereleaseLabel::Text(text) => write!(out, "{separator}{text}")?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::NuGetVersion;

    fn version(text: &str) -> NuGetVersion {
        text.parse().unwrap()
    }

    #[test]
    fn each_spelling_has_one_normalised_form() {
        for (written, normalised) in [
            ("4", "4.0.0"),
            ("4.5", "4.5.0"),
            (" 04.05.003 ", "4.5.3"),
            ("4.5.3.0", "4.5.3"),
            ("4.5.0.01", "4.5.0.1"),
            ("4.5.3+Build.007-x", "4.5.3"),
            ("4.6-Preview.0.0A-b+abc", "4.6.0-preview.0.0a-b"),
            ("1.0.0.2-99999999999", "1.0.0.2-99999999999"),
        ] {
            assert_eq!(version(written).to_string(), normalised);
            assert_eq!(version(written), version(normalised));
        }
    }

    #[test]
    fn versions_are_ordered_as_nuget_orders_them() {
        let ascending = "1.0.1-2 1.0.1-10 1.0.1-aaa 1.0.1-alpha10 1.0.1-alpha2 1.0.1-BETA 1.0.1-rc 1.0.1-rc.2 \
                         1.0.1-rc.10 1.0.1-rc.a 1.0.1 1.0.1.1-dev 1.0.1.1 1.0.1.10 1.0.2 1.9 1.10 2";
        let versions: Vec<_> = ascending.split(' ').map(version).collect();
        for pair in versions.windows(2) {
            assert!(pair[0] < pair[1], "{pair:?}");
        }
    }

    #[test]
    fn what_nuget_refuses_is_refused() {
        let refused = "|v4|4.|.4|4..5|1.2.3.4.5|4.*|[4.5]|-1|2147483648|4-|4-a..b|4-rc.01|4-a_b|4-é|4+|4+a+b|4.+5";
        for text in refused.split('|') {
            assert!(text.parse::<NuGetVersion>().is_err(), "{text:?}");
        }
    }
}
