//! Finds the packages to test in what a build of testfx has published.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::family::Family;
use super::feed::{packages_under, versions_among};
use super::{Official, Target, TargetError, official};

const FAMILY: &str = "mstest";
/// Arcade, which builds testfx, packs into `packages/CONFIGURATION/Shipping` and a folder beside it.
const SHIPPING: &str = "Shipping";
const NON_SHIPPING: &str = "NonShipping";
/// How many folders down to look. It also ends the search in a loop of links.
const MAX_DEPTH: u32 = 8;

#[derive(Debug)]
pub struct BuildArtifact {
    pub folders: Vec<PathBuf>,
    /// MSTest, at the version that was built.
    pub target: Target,
    /// The source client at the version that was built, if its package is there.
    pub client: Option<Official>,
}

impl BuildArtifact {
    /// Looks in `root` and the folders below it. It is an error unless they have exactly one build.
    pub fn find(root: &Path) -> Result<BuildArtifact, TargetError> {
        let adapter = Family::built_in().find(|family| family.name == FAMILY).expect("MSTest is built in").package;
        let files = packages_under(root, MAX_DEPTH);
        let newest_in = |folder: &Path, id: &str| {
            let inside: Vec<_> = files.iter().filter(|file| file.parent() == Some(folder)).cloned().collect();
            versions_among(&inside, id).into_iter().max()
        };
        let folders: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
        let mut builds: Vec<_> = folders.iter().filter_map(|&it| Some((it, newest_in(it, &adapter)?))).collect();
        // The rest of an artifact may have copies, such as those that tests restored.
        if builds.iter().any(|(folder, _)| folder.ends_with(SHIPPING)) {
            builds.retain(|(folder, _)| folder.ends_with(SHIPPING));
        }

        let root = root.display();
        let (folder, version) = match &builds[..] {
            [only] => only.clone(),
            [] => {
                return Err(TargetError::Usage(format!(
                    "there is no {adapter} package in or below {root}: check the artifact's name, and that the job \
                     which packs it has run"
                )));
            }
            several => {
                let folders: String = several.iter().map(|(folder, _)| format!("\n  {}", folder.display())).collect();
                return Err(TargetError::Usage(format!(
                    "{root} has the packages of several builds: name an artifact or a folder that has only one{folders}"
                )));
            }
        };
        let beside = Some(folder.with_file_name(NON_SHIPPING)).filter(|it| it != folder && folders.contains(&**it));
        let folders: Vec<PathBuf> = [folder.to_owned()].into_iter().chain(beside).collect();
        let client = folders.iter().find_map(|folder| newest_in(folder, official::PACKAGE));
        Ok(BuildArtifact {
            folders,
            target: Target { family: FAMILY.to_owned(), version: Some(version) },
            client: client.map(|version| Official { version: Some(version) }),
        })
    }
}
