//! `check` and `tap`, on an ordinary project of each framework.

use std::fs;
use std::process::Command;

use mtp_conformance::internals::{Clause, Verdict};

use crate::checked::with;
use crate::support::{Sandbox, assert_has, exits_with};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![mstest_in_every_form, xunit, nunit, tunit, a_project_that_is_not_mtp_gets_advice]
}

const MSTEST: &[(&str, &str)] = &[("MSTest.TestAdapter", "4.5.3"), ("MSTest.TestFramework", "4.5.3")];

/// A project with a test that passes and one that fails, which restores from the feed that targets use.
fn project(properties: &str, packages: &[(&str, &str)], (class, test): (&str, &str)) -> Sandbox {
    let sandbox = Sandbox::new();
    let reference =
        |(id, version): &(&str, &str)| format!(r#"<PackageReference Include="{id}" Version="{version}" />"#);
    let references: String = packages.iter().map(reference).collect();
    let project = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>{properties}</PropertyGroup>
        <ItemGroup>{references}</ItemGroup></Project>"#
    );
    sandbox.write("tests/My.Tests.csproj", project);
    let tests =
        format!("[{test}] public void Passes() {{}} [{test}] public void Fails() => throw new System.Exception();");
    sandbox.write("tests/Tests.cs", format!("{class} public class Tests {{ {tests} }}"));
    sandbox
}

fn check(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.harness("check");
    command.args(arguments);
    sandbox.restore_from_the_feed(&mut command);
    command.env("RunAnalyzers", "false").env("TUNIT_DISABLE_GITHUB_REPORTER", "true");
    command
}

/// The check is green, unless it has caught the host losing the response to a stop, by leaving or by cutting a frame
/// short. Real hosts do both, and with no gate in the app nothing decides where the stop lands.
#[track_caller]
fn assert_checked(sandbox: &Sandbox, arguments: &[&str]) {
    let output = check(sandbox, arguments).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_has(&text, "2 results");
    let (code, verdict, clauses) = match text.contains("stopped: no response") {
        true => (1, Verdict::Fail, &[Clause::RpcOneResponse, Clause::FrameWellFormed][..]),
        false => (0, Verdict::Pass, &[Clause::ProcessExits][..]),
    };
    assert_eq!(output.status.code(), Some(code), "{text}");
    assert!(with(verdict, &sandbox.case()).iter().any(|clause| clauses.contains(clause)), "{text}");
}

fn mstest_in_every_form() {
    let properties = format!(
        "{}<OutDir>out/</OutDir><EnableMSTestRunner>true</EnableMSTestRunner>",
        NET.replace("TargetFramework>", "TargetFrameworks>")
    );
    let attributes = ("using Microsoft.VisualStudio.TestTools.UnitTesting; [TestClass]", "TestMethod");
    let sandbox = project(&properties, MSTEST, attributes);
    assert_has(exits_with(2, &mut check(&sandbox, &["tests", "--framework", "net9.0"])), "[net1");
    assert_checked(&sandbox, &["tests"]);

    let (executable, dll) = ("tests/out/My.Tests", "tests/out/My.Tests.dll");
    exits_with(0, sandbox.harness("tap --install").arg(dll));
    assert_checked(&sandbox, &[executable]);
    let tapped = fs::read_dir(sandbox.path("reports/tap")).unwrap().next().unwrap().unwrap().path();
    assert_has(fs::read_to_string(tapped.join("history.jsonl")).unwrap(), r#""display-name":"Fails""#);

    fs::remove_file(sandbox.path(executable)).unwrap();
    assert_checked(&sandbox, &[dll]);
}

/// The SDK's own framework.
const NET: &str = "<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>";

fn xunit() {
    assert_checked(&project(NET, &[("xunit.v3", "4.0.3")], ("", "Xunit.Fact")), &["tests/My.Tests.csproj"]);
}

fn nunit() {
    let (properties, attributes) =
        (format!("{NET}<EnableNUnitRunner>true</EnableNUnitRunner>"), ("", "NUnit.Framework.Test"));
    assert_checked(
        &project(&properties, &[("NUnit", "5.0.0"), ("NUnit3TestAdapter", "6.3.1")], attributes),
        &["tests"],
    );
}

fn tunit() {
    assert_checked(&project(NET, &[("TUnit.Engine", "1.87.0")], ("", "TUnit.Core.Test")), &["tests"]);
}

fn a_project_that_is_not_mtp_gets_advice() {
    let sandbox = project(NET, &[], ("", "System.Obsolete"));
    assert_has(exits_with(3, &mut check(&sandbox, &["tests"])), "CS5001");
    sandbox.write("tests/Main.cs", "return;");
    assert_has(exits_with(2, &mut check(&sandbox, &["tests"])), "is no MTP app");
}
