//! Builds C# apps against the official source client: its package, or a copy that someone has compiled.

use std::fs;
use std::path::{Path, PathBuf};

use data_encoding::BASE64;
use sha2::{Digest, Sha512};

use super::error::At;
use super::family::FIXTURES;
use super::{Builder, CHECKOUT, NuGetVersion, Project, TargetError, target};
use super::{Package, Provenance};
use crate::process::Launch;

const NAME: &str = "official";
pub(super) const PACKAGE: &str = "Microsoft.Testing.Platform.ServerMode.Client.Sources";
/// The assembly into which Stryker.NET compiles the package.
const COPY: &str = "Stryker.TestRunner.MicrosoftTestPlatform";
/// The client's types are internal, and the copy shows them to an assembly of this name.
const FRIEND: &str = "Stryker.TestRunner.MicrosoftTestPlatform.UnitTest";
const APP: &str = "App";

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

    /// Builds the driver that speaks the line protocol through the client.
    pub fn driver(&self, builder: &Builder) -> Result<(Launch, Provenance), TargetError> {
        let folder = FIXTURES.get_dir(NAME).expect("the driver is embedded");
        self.build(builder, Project::new(self.to_string()).folder(APP, folder), "")
    }

    /// Builds an app of one C# file, in which the client's types are visible. `settings` goes into its `.csproj`.
    pub fn app(&self, builder: &Builder, source: &str, settings: &str) -> Result<Launch, TargetError> {
        let project = Project::new(self.to_string()).file(format!("{APP}/Program.cs"), source);
        self.build(builder, project, settings).map(|(launch, _)| launch)
    }

    fn build(&self, builder: &Builder, project: Project, settings: &str) -> Result<(Launch, Provenance), TargetError> {
        let copy = compiled_copy().filter(|_| self.version.is_none());
        let copy = copy.map(|file| fs::read(&file).at(&file)).transpose()?;
        let (project, reference) = match &copy {
            Some(bytes) => (
                project.file(format!("{COPY}.dll"), bytes.clone()),
                format!(r#"<Reference Include="../{COPY}.dll" />"#),
            ),
            None => {
                let version = self.version.clone().map_or_else(|| builder.newest(PACKAGE), Ok)?;
                (project, format!(r#"<PackageReference Include="{PACKAGE}" Version="[{version}]" />"#))
            }
        };
        let text = format!(
            "<Project Sdk=\"Microsoft.NET.Sdk\">\n  <PropertyGroup><AssemblyName>{FRIEND}</AssemblyName></PropertyGroup>\n  \
             <ItemGroup>{reference}</ItemGroup>\n{settings}</Project>\n"
        );
        let mut output = builder.build_project(&project.file(format!("{APP}/{APP}.csproj"), text))?;
        output.provenance.packages.extend(copy.map(|bytes| Package {
            id: format!("{COPY}.dll"),
            version: "compiled copy".to_owned(),
            sha512: BASE64.encode(&Sha512::digest(bytes)),
        }));
        Ok((output.launch_assembly(APP, FRIEND), output.provenance))
    }
}

impl std::fmt::Display for Official {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        super::Target { family: NAME.to_owned(), version: self.version.clone() }.fmt(out)
    }
}

fn compiled_copy() -> Option<PathBuf> {
    Some(Path::new(CHECKOUT).join(format!("../shared/official-client/{COPY}.dll"))).filter(|file| file.is_file())
}
