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

/// A folder feed with MSTest 4.5.3 and all that it needs, from whichever feed this machine has.
fn released_feed() -> PathBuf {
    let project = r#"<Project Sdk="Microsoft.NET.Sdk">
      <PropertyGroup><OutputType>Library</OutputType></PropertyGroup>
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

/// The package, with each of these bytes in its assemblies replaced by as many others.
fn patched(package: &[u8], replacements: &[[Vec<u8>; 2]]) -> Vec<u8> {
    let (mut old, mut new) = (ZipArchive::new(Cursor::new(package)).unwrap(), ZipWriter::new(Cursor::new(vec![])));
    for index in 0..old.len() {
        let mut file = old.by_index(index).unwrap();
        let name = file.name().unwrap().into_owned();
        if name.ends_with(&format!("/{PLATFORM}.dll")) {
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
    sandbox.write(&format!("Shipping/{PACKAGE}"), patched(&fs::read(released.join(PACKAGE)).unwrap(), replacements));
    let run = |options: &str, code| {
        let arguments = format!("run --target mstest@4.5.3 --scenario {cases} {options}");
        exits_with(code, sandbox.harness(&arguments).arg("--feed").arg(&released))
    };
    run("--out baseline", 0);
    run("--out candidate --feed Shipping", 1)
}

#[test]
fn a_renamed_member_fails_both_and_is_shown_and_fixes_nothing() {
    let names = [
        ["error.message", "error.massage"],
        ["location.file", "location.fyle"],
        ["retry.is-superseded", "retry.is_superseded"],
    ];
    let literal = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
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
