//! A checkout, an artifact and an SDK that are laid out as in testfx's pipeline.

use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use mtp_conformance::internals::{BuildOptions, Builder, ClientLibrary, Official, Project};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::pipeline::files_in;
use crate::support::Sandbox;

pub const PREVIEW_SDK: &str = "11.0.100-rc.1.26402.102";
const ARTIFACT: &str = "artifacts/Artifacts_Linux Release_Release";
const CLIENT: &str = "Microsoft.Testing.Platform.ServerMode.Client.Sources";

fn builder() -> Builder {
    Builder::new(BuildOptions::default())
}

/// A folder with these packages and all that they need, from whichever feed this machine has.
fn restored(packages: &[(&str, &str)]) -> PathBuf {
    let reference = |(id, version): &(&str, &str)| {
        format!(r#"<PackageReference Include="{id}" Version="[{version}]" ExcludeAssets="all" />"#)
    };
    let project = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
          <PropertyGroup><OutputType>Library</OutputType></PropertyGroup>
          <ItemGroup>
            {}
            <None Include="$(RestorePackagesPath)/*/*/*.nupkg" Link="%(Filename).nupkg" CopyToOutputDirectory="Always" />
          </ItemGroup>
        </Project>"#,
        packages.iter().map(reference).collect::<String>()
    );
    let built = builder().build_project(&Project::new("feed").file("Feed/Feed.csproj", project));
    built.unwrap_or_else(|error| panic!("{error}")).folder.join("Feed")
}

/// Writes the repository and the build's artifacts. MSTest and MTP are in the artifact, and what they depend on is in
/// the feed that `NuGet.config` names.
pub fn lay_out(sandbox: &Sandbox) {
    let released = restored(&[("MSTest.TestAdapter", "4.5.3"), ("MSTest.TestFramework", "4.5.3")]);
    for file in files_in(&released).iter().filter(|file| file.ends_with(".nupkg")) {
        let is_built_here = file.starts_with("mstest.") || file.starts_with("microsoft.testing.");
        let folder = if is_built_here { format!("{ARTIFACT}/packages/Release/Shipping") } else { "feed".to_owned() };
        sandbox.write(&format!("{folder}/{file}"), fs::read(released.join(file)).unwrap());
    }
    for other in [
        &format!("{ARTIFACT}/bin/Acceptance/Release"),
        &format!("{ARTIFACT}_Attempt1/packages/Release/Shipping"),
        "artifacts/Artifacts_Linux Debug_Debug/packages/Debug/Shipping",
    ] {
        sandbox.write(&format!("{other}/MSTest.TestAdapter.9.0.0-ci.nupkg"), "not the package to test");
    }

    let source = format!(r#"<clear /><add key="public" value="{}" />"#, sandbox.path("feed").display());
    sandbox.write(
        "repo/NuGet.config",
        format!("<configuration><packageSources>{source}</packageSources></configuration>"),
    );
    sandbox.write("repo/global.json", format!(r#"{{"sdk": {{"version": "{PREVIEW_SDK}"}}}}"#));
    sandbox.write("repo/Directory.Build.props", "not for the harness");
}

/// Adds the source client's package to the artifact, and returns its version. On a machine that has only a compiled
/// copy of the client, the package is made from that.
pub fn add_client(sandbox: &Sandbox) -> String {
    let (driver, built) = ClientLibrary::Official(Official::default()).driver(&builder()).unwrap();
    let folder = format!("{ARTIFACT}/packages/Release/NonShipping");
    let Some(copy) = built.packages.iter().find(|package| package.id.ends_with(".dll")) else {
        let version = builder().newest(CLIENT).unwrap().to_string();
        let released = restored(&[(CLIENT, &version)]);
        for file in files_in(&released).iter().filter(|file| file.ends_with(".nupkg")) {
            sandbox.write(&format!("{folder}/{file}"), fs::read(released.join(file)).unwrap());
        }
        return version;
    };

    let version = "2.6.0-ci";
    let assembly = fs::read(PathBuf::from(&driver.args[0]).with_file_name(&copy.id)).unwrap();
    let manifest = format!(
        "<package><metadata><id>{CLIENT}</id><version>{version}</version><authors>a</authors>\
         <description>d</description></metadata></package>"
    );
    let mut zip = ZipWriter::new(Cursor::new(vec![]));
    for (name, bytes) in
        [(format!("{CLIENT}.nuspec"), manifest.into_bytes()), (format!("lib/net8.0/{}", copy.id), assembly)]
    {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    sandbox.write(&format!("{folder}/{CLIENT}.{version}.nupkg"), zip.finish().unwrap().into_inner());
    version.to_owned()
}

/// A `DOTNET_ROOT` whose only SDK is this machine's, under the name of a preview.
pub fn preview_sdk(sandbox: &Sandbox) -> PathBuf {
    let (program, root) = (builder().dotnet().unwrap().program, sandbox.path("dotnet"));
    fs::create_dir_all(root.join("sdk")).and_then(|()| fs::copy(&program, root.join("dotnet"))).unwrap();
    for folder in ["host", "packs", "shared"] {
        symlink(program.with_file_name(folder), root.join(folder)).unwrap();
    }
    let sdks = fs::read_dir(program.with_file_name("sdk")).unwrap().flatten().map(|entry| entry.path());
    let version = |sdk: &PathBuf| sdk.file_name()?.to_str()?.parse::<mtp_conformance::internals::NuGetVersion>().ok();
    symlink(sdks.max_by_key(version).unwrap(), root.join("sdk").join(PREVIEW_SDK)).unwrap();
    root
}
