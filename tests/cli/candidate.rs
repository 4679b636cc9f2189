//! A candidate feed has MSTest's platform with one behaviour changed, under the released version number.

use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::PathBuf;

use mtp_conformance::internals::{BuildOptions, Builder, CaseStatus, Project, RunReport};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::support::{Sandbox, assert_has, exits_with};

const PLATFORM: &str = "Microsoft.Testing.Platform";
const PACKAGE: &str = "microsoft.testing.platform.2.5.3.nupkg";

/// A folder feed with MSTest 4.5.3 and all that it needs on .NET and on .NET Framework, from whichever feed this machine has.
fn released_feed() -> PathBuf {
    let project = r#"<Project Sdk="Microsoft.NET.Sdk">
      <PropertyGroup>
        <OutputType>Library</OutputType>
        <TargetFrameworks>$(TargetFramework);net462</TargetFrameworks>
        <TargetFramework />
        <BuildInParallel>false</BuildInParallel>
      </PropertyGroup>
      <ItemGroup>
        <PackageReference Include="MSTest.TestAdapter" Version="[4.5.3]" ExcludeAssets="all" />
        <PackageReference Include="MSTest.TestFramework" Version="[4.5.3]" ExcludeAssets="all" />
        <None Include="$(RestorePackagesPath)/*/*/*.nupkg" Link="%(Filename).nupkg" CopyToOutputDirectory="Always" />
      </ItemGroup>
    </Project>"#;
    let built =
        Builder::new(BuildOptions::default()).build_project(&Project::new("feed").file("Feed/Feed.csproj", project));
    built.unwrap_or_else(|error| panic!("{error}")).folder.join("Feed")
}

/// The package, with each of these bytes replaced by as many others, in the assets whose names end in `asset`.
fn patched(package: &[u8], asset: &str, replacements: &[[Vec<u8>; 2]]) -> Vec<u8> {
    let (mut old, mut new) = (ZipArchive::new(Cursor::new(package)).unwrap(), ZipWriter::new(Cursor::new(vec![])));
    for index in 0..old.len() {
        let mut file = old.by_index(index).unwrap();
        let name = file.name().unwrap().into_owned();
        if name.ends_with(&format!("{asset}/{PLATFORM}.dll")) {
            let mut bytes = vec![];
            file.read_to_end(&mut bytes).unwrap();
            for [from, to] in replacements {
                for at in memchr::memmem::find_iter(&bytes, from).collect::<Vec<_>>() {
                    bytes[at..at + from.len()].copy_from_slice(to);
                }
            }
            new.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
            new.write_all(&bytes).unwrap();
        } else if name != ".signature.p7s" {
            new.raw_copy_file(file).unwrap();
        }
    }
    new.finish().unwrap().into_inner()
}

/// Runs some cases on the release and on a patched copy, which must fail. Returns what the second run printed.
fn run_both(sandbox: &Sandbox, cases: &str, replacements: &[[Vec<u8>; 2]]) -> String {
    let released = released_feed();
    sandbox
        .write(&format!("Shipping/{PACKAGE}"), patched(&fs::read(released.join(PACKAGE)).unwrap(), "", replacements));
    let run = |options: &str, code| {
        let arguments = format!("run --target mstest@4.5.3 --scenario {cases} {options}");
        exits_with(code, sandbox.harness(&arguments).arg("--feed").arg(&released))
    };
    run("--out baseline", 0);
    run("--out candidate --feed Shipping", 1)
}

/// A string as an assembly stores it.
fn literal(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_member_that_is_renamed_in_the_asset_for_net_framework_fails_there_alone() {
    let (sandbox, released) = (Sandbox::new(), released_feed());
    let renamed = [["retry.is-superseded", "retry.is_superseded"].map(literal)];
    let package = patched(&fs::read(released.join(PACKAGE)).unwrap(), "/netstandard2.0", &renamed);
    sandbox.write(&format!("Shipping/{PACKAGE}"), package);
    let run = |options: &str, code| {
        let arguments =
            format!("run --target mstest@4.5.3 --scenario protocol/retry-attempts --feed Shipping {options}");
        let printed = exits_with(code, sandbox.harness(&arguments).arg("--feed").arg(&released));
        (printed, sandbox.report("reports/latest").targets.remove(0))
    };
    let (printed, on_framework) = run("--framework net462", 1);
    assert_has(printed, r#"actual    "retry.is_superseded": true"#);
    assert_eq!(on_framework.assets.loaded.as_deref(), Some("netstandard2.0"));
    assert_has(on_framework.runtime.unwrap(), if cfg!(windows) { ".NET Framework" } else { "Mono " });

    let (_, on_dotnet) = run("", 0);
    assert_ne!(on_dotnet.assets.loaded.unwrap(), "netstandard2.0");
    sandbox.expect("readiness reports/latest", 0, &["These assets of MTP are not covered: ", "`netstandard2.0`"]);
}

#[test]
fn a_renamed_member_fails_both_and_is_shown_and_fixes_nothing() {
    let names = [
        ["error.message", "error.massage"],
        ["location.file", "location.fyle"],
        ["retry.is-superseded", "retry.is_superseded"],
    ];
    let sandbox = Sandbox::new();
    let run = run_both(&sandbox, "superseded-retry,protocol/retry-attempts", &names.map(|pair| pair.map(literal)));
    let comparison = sandbox.expect("compare baseline candidate", 1, &[]);
    for name in names.as_flattened() {
        assert_has(&run, name);
        assert_has(&comparison, name);
    }
    assert!(!comparison.contains("a fix") && !comparison.contains("have fixes"), "{comparison}");
}

#[test]
fn one_changed_behaviour_fails_the_run_and_the_comparison_for_that_reason_alone() {
    let (sandbox, load_constant) = (Sandbox::new(), |code: i32| [&[0x20][..], &code.to_le_bytes()].concat());
    let cases = "protocol/unknown-method,protocol/malformed-run-id,protocol/stopped-run,zero-results/no-tests";
    run_both(&sandbox, cases, &[[-32601, -32000].map(load_constant)]);

    let (baseline, candidate) = (sandbox.report("baseline"), sandbox.report("candidate"));
    let red = candidate.cases.iter().filter(|case| case.status == CaseStatus::Failed);
    assert_eq!(red.map(|case| &*case.scenario).collect::<Vec<_>>(), ["protocol/unknown-method"]);
    assert_eq!(candidate.problems, [""; 0]);
    let packages = |report: &RunReport| report.targets[0].packages.clone();
    let changed = packages(&baseline).into_iter().zip(packages(&candidate)).filter(|(old, new)| old != new);
    assert_eq!(changed.map(|(_, new)| (new.id, new.version)).collect::<Vec<_>>(), [(PLATFORM.into(), "2.5.3".into())]);

    sandbox.expect(
        "compare baseline candidate",
        1,
        &["rpc.error-shape", "protocol/unknown-method", "Failed. 1 case has a new failure. "],
    );
    sandbox.expect(
        "compare candidate baseline",
        1,
        &["1 case has a fix and other changes", "rpc.error-shape", "-32000", "-32601"],
    );
}
