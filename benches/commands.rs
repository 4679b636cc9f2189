//! The measures of whole commands: the suite, the everyday ones, and `check` at scale.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Instant;

use mtp_conformance::internals::{OutDir, Project, RunReport};
use mtp_conformance::process::Launch;

use crate::rig::{MSTEST, Result, Rig, Rounds, SUITE};
use crate::usage::Usage;
use crate::{Figure, Goal};

pub const CHECK: &[&str] = &["check", "--out", "check"];
/// The first round also builds whatever is missing.
const ROUNDS: Rounds = Rounds { warm_up: 1, timed: 3 };

pub static MSTEST_PROJECT: LazyLock<String> = LazyLock::new(|| {
    format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
             <PropertyGroup><EnableMSTestRunner>true</EnableMSTestRunner></PropertyGroup>
             <ItemGroup><PackageReference Include="MSTest.TestAdapter;MSTest.TestFramework" Version="[{MSTEST}]" /></ItemGroup>
           </Project>"#
    )
});

pub fn suite_floor(rig: &Rig) -> Result<Figure> {
    let (Usage { seconds, children_cpu_seconds, .. }, cores) = (rig.suite()?, std::thread::available_parallelism()?);
    let (value, goal) = (seconds / (children_cpu_seconds / cores.get() as f64), Goal::AtMost(1.15));
    let detail = format!("wall {seconds:.1} s, hosts {children_cpu_seconds:.1} s of CPU, {cores} cores");
    Ok(Figure { key: "suite_floor".to_owned(), value, goal, detail })
}

pub fn harness_cpu(rig: &Rig) -> Result<Figure> {
    let Usage { own_cpu_seconds: own, children_cpu_seconds: hosts, .. } = rig.suite()?;
    let detail = format!("harness {own:.2} s, hosts {hosts:.1} s of CPU");
    Ok(Figure { key: "harness_cpu".to_owned(), value: own / hosts, goal: Goal::AtMost(0.05), detail })
}

pub fn everyday(rig: &Rig) -> Result<Vec<Figure>> {
    rig.suite()?;
    let filter = format!("mstest@{MSTEST}::builtin::normal-completion/pass-fail-skip");
    let mut test = Command::new(env!("CARGO"));
    test.args(["test", &filter]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let history = format!("{SUITE}/mstest@{MSTEST}/repeated-runs/many-runs.jsonl");
    let (report, out) = (RunReport::load(rig.path(SUITE))?, OutDir::open(rig.path("reports"))?);

    let timed = |key: &str, what: &str, act: &mut dyn FnMut() -> Result<()>| {
        let seconds =
            (0..ROUNDS.all()).map(|_| Instant::now()).map(|began| act().map(|()| began.elapsed().as_secs_f64()));
        let value = ROUNDS.median(seconds.collect::<Result<_>>()?)?;
        Ok(Figure { key: key.to_owned(), value, goal: Goal::None, detail: format!("seconds for {what}") })
    };
    let run = |key, what, mut command: Command| timed(key, what, &mut || Usage::of(&mut command).map(drop));
    [
        run("cargo_test", "one case, built", test),
        run("check", "a built app with 100 tests", check_rows(rig, 100)?),
        run("judge", "repeated-runs/many-runs", rig.harness(&["judge", &history])),
        run("compare", "the suite's report with itself", rig.harness(&["compare", SUITE, SUITE])),
        run("readiness", "the suite's report", rig.harness(&["readiness", SUITE])),
        timed("reports", "every format of the suite's report", &mut || Ok(out.save(&report)?)),
    ]
    .into_iter()
    .collect()
}

pub fn scale(rig: &Rig) -> Result<Vec<Figure>> {
    let real = checked(rig, check_rows(rig, 100_000)?, 100_000)?;
    let page_kib = fs::metadata(rig.path("check/index.html"))?.len() as f64 / 1024.0;

    let times =
        format!("MiB for 100,000 real tests; {:.1} s, harness {:.1} s of CPU", real.seconds, real.own_cpu_seconds);
    Ok(vec![
        Figure { key: "scale_memory".to_owned(), value: real.peak_mib, goal: Goal::AtMost(256.0), detail: times },
        Figure {
            key: "scale_page".to_owned(),
            value: page_kib,
            goal: Goal::None,
            detail: "KiB in their page".to_owned(),
        },
    ])
}

pub fn check_cost(rig: &Rig) -> Result<Figure> {
    let app = mstest_app(rig, include_str!("Minute.cs"))?;
    // Both mostly wait, so they run side by side.
    let mut plain = app.command();
    plain.arg("--results-directory").arg(rig.path("results"));
    let plain = std::thread::spawn(move || Usage::of(&mut plain).map_err(|error| error.to_string()));
    let check = checked(rig, check_of(rig, app), 100)?.seconds;
    let plain = plain.join().map_err(|_| "the plain run panicked")??.seconds;
    let detail = format!("check {check:.0} s, one plain run {plain:.0} s");
    Ok(Figure { key: "check_cost".to_owned(), value: check / plain, goal: Goal::AtMost(4.0), detail })
}

/// `check` on a real MSTest app with this many tests.
fn check_rows(rig: &Rig, tests: usize) -> Result<Command> {
    Ok(check_of(rig, mstest_app(rig, include_str!("Rows.cs"))?.env("ROWS", tests.to_string())))
}

fn check_of(rig: &Rig, app: Launch) -> Command {
    let mut command = rig.harness(CHECK);
    command.args(app.args).envs(app.env);
    command
}

fn mstest_app(rig: &Rig, source: &str) -> Result<Launch> {
    let project =
        Project::new("tests").file("Tests/Tests.csproj", MSTEST_PROJECT.as_str()).file("Tests/Tests.cs", source);
    Ok(rig.builder.build_project(&project)?.launch("Tests"))
}

/// Runs a `check`, which must see a result for every test.
pub fn checked(rig: &Rig, mut check: Command, tests: usize) -> Result<Usage> {
    let (usage, report) = (Usage::of(&mut check)?, RunReport::load(rig.path("check"))?);
    let mut transcript = report.cases.iter().flat_map(|case| &case.judgement.transcript);
    let saw_all = transcript.any(|line| line.trim() == format!("{tests} results"));
    saw_all.then_some(usage).ok_or_else(|| format!("`check` did not see {tests} results").into())
}
