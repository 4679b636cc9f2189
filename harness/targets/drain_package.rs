//! Packs `MtpDrain.MSTest` from the sources in this binary, so that a target tests the very package that users get.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};
use quick_xml::escape::escape;

use super::{Builder, Project, TargetError};

const ID: &str = "MtpDrain.MSTest";
/// No feed has this version, so NuGet cannot take a published package in its place.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "-bundled");
/// The folder of the build's output that has the package.
const FEED: &str = "feed";

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../packages/MtpDrain.MSTest/src");
const SHARED_SETTINGS: &str = include_str!("../../packages/Directory.Build.props");
/// These are named one by one, since their folder may also have what `dotnet pack` has left there.
const FILES: [(&str, &str); 3] = [
    ("MtpDrain.MSTest.csproj", include_str!("../../packages/MtpDrain.MSTest/MtpDrain.MSTest.csproj")),
    ("MtpDrain.MSTest.targets", include_str!("../../packages/MtpDrain.MSTest/MtpDrain.MSTest.targets")),
    ("README.md", include_str!("../../packages/MtpDrain.MSTest/README.md")),
];

/// The package, in a folder of the build cache whose name changes with its sources.
#[derive(Clone, Debug)]
pub struct DrainPackage {
    feed: PathBuf,
}

impl DrainPackage {
    pub fn pack(builder: &Builder) -> Result<DrainPackage, TargetError> {
        let project = Project::new(ID)
            .folder(format!("{ID}/src"), &SOURCES)
            .file("LICENSE", include_str!("../../LICENSE"))
            .file(format!("{ID}/Shared.props"), SHARED_SETTINGS)
            .file(format!("{ID}/Directory.Build.props"), settings());
        let project = FILES.iter().fold(project, |project, (name, text)| project.file(format!("{ID}/{name}"), *text));
        Ok(DrainPackage { feed: builder.build_project(&project)?.folder.join(FEED) })
    }

    /// What a project file needs: one `PackageReference`, and the folder to restore it from.
    pub fn reference(&self) -> String {
        let feed = escape(self.feed.to_string_lossy());
        format!(
            r#"  <PropertyGroup>
    <RestoreAdditionalProjectSources>{feed}</RestoreAdditionalProjectSources>
  </PropertyGroup>
  <ItemGroup>
    <PackageReference Include="{ID}" Version="[{VERSION}]" />
  </ItemGroup>
"#
        )
    }
}

/// The settings that surround every build of the harness, then those of the checkout's packages.
fn settings() -> String {
    format!(
        r#"<Project>
  <Import Project="../Directory.Build.props" />
  <Import Project="Shared.props" />
  <PropertyGroup>
    <OutputType>Library</OutputType>
    <GeneratePackageOnBuild>true</GeneratePackageOnBuild>
    <PackageVersion>{VERSION}</PackageVersion>
    <PackageOutputPath>$(MSBuildThisFileDirectory)../out/{FEED}</PackageOutputPath>
    <!-- A later SDK may add a warning, and that must not fail a user's run. -->
    <TreatWarningsAsErrors>false</TreatWarningsAsErrors>
  </PropertyGroup>
</Project>
"#
    )
}
