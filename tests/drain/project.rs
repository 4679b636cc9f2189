//! A user's own MSTest project, set up by the steps of `docs/mstest-drain.md`.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use mtp_conformance::internals::{BuildOptions, Builder, Project};
use mtp_conformance::process::Launch;

pub const HARNESS: &str = env!("CARGO_BIN_EXE_mtp-conformance");
const PAGE: &str = include_str!("../../docs/mstest-drain.md");
static ADAPTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/adapter");

/// The adapter must build under a strict project's settings.
const PROJECT: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <EnableMSTestRunner>true</EnableMSTestRunner>
    <ImplicitUsings>enable</ImplicitUsings>
    <LangVersion>12</LangVersion>
    <RunAnalyzers>true</RunAnalyzers>
    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>
  </PropertyGroup>
  <ItemGroup>
    <PackageReference Include="MSTest.TestAdapter" Version="[4.5.3]" />
    <PackageReference Include="MSTest.TestFramework" Version="[4.5.3]" />
  </ItemGroup>
"#;

fn block(after: &str) -> &'static str {
    PAGE.split(after).nth(1).and_then(|rest| rest.split("```").next()).unwrap()
}

/// Starts the host by itself.
pub fn bare() -> Launch {
    static HOST: LazyLock<Launch> = LazyLock::new(|| {
        let project = Project::new("a user's project")
            .file("Tests/Tests.csproj", format!("{PROJECT}{}</Project>", block("```xml")))
            .file("Tests/Tests.cs", include_str!("Tests.cs"))
            .folder("Tests/adapter", &ADAPTER);
        let built = Builder::new(BuildOptions::default()).build_project(&project);
        built.unwrap_or_else(|error| panic!("{error}")).launch("Tests")
    });
    HOST.clone()
}

/// Starts the host through the relay.
pub fn relayed() -> Launch {
    let (host, words) = (bare(), block("   ```sh\n   mtp-conformance").split_whitespace());
    let args = words.take_while(|&word| word != "--server").map(|word| match word {
        "dotnet" => host.program.clone().into(),
        "Tests.dll" => host.args[0].clone(),
        _ => word.into(),
    });
    Launch { program: HARNESS.into(), args: args.collect(), ..host.clone() }
}
