//! Builds C# apps against a client library, such as the driver that speaks the line protocol through it.

use std::fmt;

use include_dir::{Dir, include_dir};

use super::family::FIXTURES;
use super::{Builder, Official, Package, Project, Provenance, TargetError, official};
use crate::process::Launch;

/// The name of `MtpDrain.Client` as a client.
pub const DOTNET: &str = "dotnet";
const PACKAGE: &str = "MtpDrain.Client";
static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../packages/MtpDrain.Client/src");
/// The package's own project targets .NET 8, whose reference pack a feed may lack. This one takes the SDK's framework.
const LIBRARY_PROJECT: &str = "<Project Sdk=\"Microsoft.NET.Sdk\">\n  \
    <PropertyGroup><OutputType>Library</OutputType><ImplicitUsings>enable</ImplicitUsings></PropertyGroup>\n</Project>\n";
/// The folder of `fixtures` with what all drivers share. Each client's own is named after it.
const SHARED_DRIVER: &str = "driver";
const APP: &str = "App";

#[derive(Clone, Debug, PartialEq)]
pub enum ClientLibrary {
    /// `MtpDrain.Client`, from the sources in this binary.
    Dotnet,
    Official(Official),
}

/// What an app needs to compile against a library.
pub(super) struct Dependency {
    /// A project that has any files of the library.
    pub project: Project,
    /// The item for the app's `.csproj`.
    pub reference: String,
    /// What the app's assembly must be called.
    pub assembly: &'static str,
    /// The library, if it comes from outside and NuGet does not restore it.
    pub unrestored: Option<Package>,
}

impl ClientLibrary {
    /// Reads `dotnet` or `official[@V]`. Any other text, such as `dotnet Driver.dll`, names no library.
    pub fn parse(text: &str) -> Option<Result<ClientLibrary, TargetError>> {
        if text.trim().eq_ignore_ascii_case(DOTNET) {
            return Some(Ok(ClientLibrary::Dotnet));
        }
        Official::parse(text).map(|official| official.map(ClientLibrary::Official))
    }

    /// Builds the driver that speaks the line protocol through the client.
    pub fn driver(&self, builder: &Builder) -> Result<(Launch, Provenance), TargetError> {
        let own = match self {
            ClientLibrary::Dotnet => DOTNET,
            ClientLibrary::Official(_) => official::NAME,
        };
        let folder = |name| FIXTURES.get_dir(name).expect("the drivers are embedded");
        let sources = Project::new(self.to_string()).folder(APP, folder(SHARED_DRIVER)).folder(APP, folder(own));
        self.build(builder, sources, "")
    }

    /// Builds an app of one C# file, in which the client's types are visible. `settings` goes into its `.csproj`.
    pub fn app(&self, builder: &Builder, source: &str, settings: &str) -> Result<Launch, TargetError> {
        let sources = Project::new(self.to_string()).file(format!("{APP}/Program.cs"), source);
        self.build(builder, sources, settings).map(|(launch, _)| launch)
    }

    fn build(&self, builder: &Builder, sources: Project, settings: &str) -> Result<(Launch, Provenance), TargetError> {
        let Dependency { project, reference, assembly, unrestored } = match self {
            ClientLibrary::Dotnet => add_bundled_sources(sources),
            ClientLibrary::Official(official) => official.add_to(sources, builder)?,
        };
        let text = format!(
            "<Project Sdk=\"Microsoft.NET.Sdk\">\n  <PropertyGroup><AssemblyName>{assembly}</AssemblyName></PropertyGroup>\n  \
             <ItemGroup>{reference}</ItemGroup>\n{settings}</Project>\n"
        );
        let mut output = builder.build_project(&project.file(format!("{APP}/{APP}.csproj"), text))?;
        output.provenance.packages.extend(unrestored);
        Ok((output.launch_assembly(APP, assembly), output.provenance))
    }
}

impl fmt::Display for ClientLibrary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ClientLibrary::Dotnet => out.write_str(DOTNET),
            ClientLibrary::Official(official) => official.fmt(out),
        }
    }
}

/// The library is a project of its own, so that an app sees only its public API.
fn add_bundled_sources(project: Project) -> Dependency {
    let library = format!("{PACKAGE}/{PACKAGE}.csproj");
    Dependency {
        reference: format!(r#"<ProjectReference Include="../{library}" />"#),
        project: project.folder(PACKAGE, &SOURCES).file(library, LIBRARY_PROJECT),
        assembly: APP,
        unrestored: None,
    }
}
