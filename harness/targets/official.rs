//! The official source client: its package, or a copy that someone has compiled.

use std::fs;
use std::path::PathBuf;

use data_encoding::BASE64;
use sha2::{Digest, Sha512};

use super::client_library::Dependency;
use super::error::At;
use super::{Builder, NuGetVersion, Package, Project, TargetError, checkout, target};

pub(super) const NAME: &str = "official";
pub(super) const PACKAGE: &str = "Microsoft.Testing.Platform.ServerMode.Client.Sources";
/// The assembly into which Stryker.NET compiles the package.
const COPY: &str = "Stryker.TestRunner.MicrosoftTestPlatform";
/// The client's types are internal, and the copy shows them to an assembly of this name.
const FRIEND: &str = "Stryker.TestRunner.MicrosoftTestPlatform.UnitTest";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Official {
    /// The package's exact version. With none, the compiled copy beside the checkout, else the newest package.
    pub version: Option<NuGetVersion>,
}

impl Official {
    /// Reads `official[@V]`. Any other name is not this client's.
    pub fn parse(text: &str) -> Option<Result<Official, TargetError>> {
        let is_named = text.trim().split('@').next()?.eq_ignore_ascii_case(NAME);
        is_named.then(|| target::split(text).map(|(_, version)| Official { version }))
    }

    pub(super) fn add_to(&self, project: Project, builder: &Builder) -> Result<Dependency, TargetError> {
        let Some(file) = compiled_copy().filter(|_| self.version.is_none()) else {
            let version = self.version.clone().map_or_else(|| builder.newest(PACKAGE), Ok)?;
            let reference = format!(r#"<PackageReference Include="{PACKAGE}" Version="[{version}]" />"#);
            return Ok(Dependency { project, reference, assembly: FRIEND, unrestored: None });
        };
        let (name, bytes) = (format!("{COPY}.dll"), fs::read(&file).at(&file)?);
        let sha512 = BASE64.encode(&Sha512::digest(&bytes));
        Ok(Dependency {
            project: project.file(&name, bytes),
            reference: format!(r#"<Reference Include="../{name}" />"#),
            assembly: FRIEND,
            unrestored: Some(Package { id: name, version: "compiled copy".to_owned(), sha512 }),
        })
    }
}

impl std::fmt::Display for Official {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        super::Target { family: NAME.to_owned(), version: self.version.clone() }.fmt(out)
    }
}

fn compiled_copy() -> Option<PathBuf> {
    Some(checkout()?.join(format!("../shared/official-client/{COPY}.dll"))).filter(|file| file.is_file())
}
