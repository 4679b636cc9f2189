//! The list of these tests, and those about feeds, versions and the cache.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use libtest_mimic::Trial;
use mtp_conformance::internals::{BuildOptions, Builder, matrix};
use mtp_conformance::process::Group;

use super::building::{self, PROBE, finish};
use super::feeds::{self, Package, serve};
use super::overlays::*;
use super::surroundings::*;
use super::versions::*;
use crate::support::{Sandbox, assert_has};

pub fn trials() -> Vec<Trial> {
    trials![
        an_outside_target_builds_as_documented_in_a_hostile_checkout,
        the_first_feed_wins_and_a_repacked_package_is_never_missed,
        a_killed_build_leaves_nothing_and_overlapping_ones_agree,
        a_server_keeps_its_place_and_its_secrets,
        a_missing_version_is_named_and_never_replaced,
        a_corrupt_package_is_named,
        a_cache_that_cannot_be_used_is_named,
        a_missing_runtime_is_a_set_up_failure,
        names_resolve_in_any_letter_case,
        no_version_means_the_newest_in_the_first_feed,
        every_nuget_version_is_accepted_wherever_one_is_named,
        a_four_part_version_is_restored_from_the_first_feed,
        a_snapshot_applies_from_its_four_part_version_on,
        bad_names_are_usage_errors_with_advice,
        bad_target_files_are_usage_errors,
        an_overlay_is_used_noticed_and_recorded_and_spares_the_cache,
        a_bad_overlay_is_a_usage_error,
        fail_fast_stops_at_the_first_failure_only,
        a_changed_outside_file_rebuilds_the_host,
        fixture_hosts_do_not_inherit_settings,
        a_low_limit_on_open_files_means_fewer_jobs_or_a_named_error,
        a_missing_temporary_folder_is_named,
    ]
}

pub fn builder(feeds: &[&str]) -> Builder {
    Builder::new(BuildOptions { feeds: feeds.iter().map(|&feed| feed.to_owned()).collect(), ..BuildOptions::default() })
}

fn an_outside_target_builds_as_documented_in_a_hostile_checkout() {
    let page = include_str!("../../../docs/adding-a-target.md");
    let block = |language| page.split(language).nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let saved_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let sandbox = Sandbox::new();
    sandbox.write("conformance/target.toml", saved_on_windows(block("```toml\n")));
    sandbox.write("conformance/tests/Tests.cs", saved_on_windows(block("```csharp\n")));
    sandbox.write("conformance/tests/obj/Left.cs", "not C#");
    // The cache is below these too.
    sandbox.write("global.json", r#"{"sdk": {"version": "99.0.100"}}"#);
    for file in ["Build.props", "Build.targets", "Build.rsp", "Packages.props", "Solution.props", "Solution.targets"] {
        sandbox.write(&format!("Directory.{file}"), "broken");
    }
    sandbox.write("NuGet.config", "broken");

    let mut command = sandbox.command(block("--target ").trim(), &[]);
    command.env(building::MTP, "2.5.1").env("DOTNET_ROOT", sandbox.path("conformance"));
    command.env("NUGET_PACKAGES", sandbox.path("leak")).env("AssemblyName", "Leak");
    let built = finish(&mut command).unwrap();

    assert_eq!(built.provenance.name, "my-nunit@6.3.1");
    let version = |id| built.provenance.packages.iter().find(|it| it.id == id).map(|it| it.version.as_str());
    assert_eq!(version("NUnit3TestAdapter"), Some("6.3.1"));
    assert_eq!(version("Microsoft.Testing.Platform"), Some("2.5.1"));
    assert_has(&built.outputs[0], "succeeded: 4");
    assert_has(&built.outputs[1], "total: 0");
    assert!(!sandbox.path("leak").exists());
}

fn the_first_feed_wins_and_a_repacked_package_is_never_missed() {
    let sandbox = Sandbox::new();
    // The order must also hold for a dependency that only the winning bytes have.
    let file = Package::new("Probe", "1.0.0-dev", "first").needs("Inner", "2.0.0").save(&sandbox.path("a"));
    Package::new("Inner", "2.0.0", "second").save(&sandbox.path("b"));
    Package::new("Probe", "1.0.0-dev", "last").save(&sandbox.path("c"));
    Package::new("Inner", "2.0.0", "last").save(&sandbox.path("c"));
    let build = || finish(sandbox.command(PROBE, &[]).env("MTP_CONFORMANCE_FEED", "a; b; c")).unwrap();

    let cold = build();
    assert_eq!(cold.outputs, ["Inner=second Probe=first"]);
    assert!(cold.started_processes);
    let warm = build();
    assert_eq!(warm.provenance, cold.provenance);
    assert!(!warm.started_processes);

    let before = fs::metadata(&file).unwrap();
    Package::new("Probe", "1.0.0-dev", "fresh").needs("Inner", "2.0.0").save(&sandbox.path("a"));
    fs::File::open(&file).unwrap().set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(fs::metadata(&file).unwrap().len(), before.len());
    let repacked = build();
    assert_eq!(repacked.outputs, ["Inner=second Probe=fresh"]);
    let hashes = |built: &building::Built| [0, 1].map(|index| built.provenance.packages[index].sha512.clone());
    assert_eq!(hashes(&repacked)[0], hashes(&cold)[0]);
    assert_ne!(hashes(&repacked)[1], hashes(&cold)[1]);
}

fn a_killed_build_leaves_nothing_and_overlapping_ones_agree() {
    let sandbox = Sandbox::new();
    Package::new("Probe", "1.0.0-dev", "only").save(&sandbox.path("feed"));
    let wait_until = |what: &str, done: &dyn Fn() -> bool| {
        let polls = (0..12_000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
        assert!(polls.into_iter().any(|_| done()), "gave up waiting until {what}");
    };

    // Should the test fail, the group ends what it has started.
    let group = Group::new().unwrap();
    let mut killed = group.adopt(&mut sandbox.command(PROBE, &["feed"])).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the build starts", &|| sandbox.processes().iter().any(|line| line.contains("--no-restore")));
    killed.kill().unwrap();
    killed.wait().unwrap();
    wait_until("the build has gone", &|| sandbox.processes().is_empty());
    assert_eq!(sandbox.count("cache/builds"), 0);

    let [a, b] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| sandbox.build(PROBE, &["feed"]).unwrap())).map(|run| run.join().unwrap())
    });
    assert_eq!([&a.outputs, &b.outputs], [&["Probe=only"]; 2]);
    assert_ne!(a.started_processes, b.started_processes, "exactly one of the two builds");
    assert_eq!(sandbox.processes(), [""; 0]);

    // The same bytes from another folder are the same build.
    fs::rename(sandbox.path("feed"), sandbox.path("moved")).unwrap();
    assert_eq!(sandbox.build(PROBE, &["moved"]).unwrap().provenance, a.provenance);
    assert_eq!(sandbox.count("cache/builds"), 1);
}

fn a_server_keeps_its_place_and_its_secrets() {
    let sandbox = Sandbox::new();
    let server = serve(Package::new("Probe", "1.0.0-dev", "server"));
    Package::new("Probe", "1.0.0-dev", "folder").save(&sandbox.path("feed"));
    let url = server.url(feeds::PASSWORD);

    assert_eq!(sandbox.build(PROBE, &[&url, "feed"]).unwrap().outputs, ["Probe=server"]);
    server.replace(Package::new("Probe", "1.0.0-dev", "replaced"));
    assert_eq!(sandbox.build(PROBE, &[&url, "feed"]).unwrap().outputs, ["Probe=replaced"]);
    // The name in the error shows that the server was asked for its newest version.
    server.replace(Package::new("TUnit.Engine", "7.0.0-dev", "").needs("Absent", "1.0.0"));
    assert_has(sandbox.build("tunit", &[&url]).unwrap_err(), "cannot restore tunit@7.0.0-dev");

    // A feed that cannot be read might have had the package, so the next one does not stand in.
    let error = sandbox.build(PROBE, &[&server.url("wrong-secret"), "feed"]).unwrap_err();
    assert_has(&error, "set-up: cannot restore probe from http://127.0.0.1:");
    assert!(!error.contains("secret"), "{error}");
}

fn a_missing_version_is_named_and_never_replaced() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("empty")).unwrap();
    let error = sandbox.build("mstest@4.5.3", &["empty"]).unwrap_err();
    assert_has(&error, "set-up: ");
    assert_has(&error, "MSTest.TestAdapter");

    Package::new("Probe", "1.0.0-dev", "").needs("Inner", "2.0.0-dev").save(&sandbox.path("feed"));
    Package::new("Inner", "2.0.0", "").save(&sandbox.path("feed"));
    assert_has(sandbox.build(PROBE, &["feed"]).unwrap_err(), "Inner 2.0.0-dev was not found");
}

fn a_corrupt_package_is_named() {
    let sandbox = Sandbox::new();
    let package = Package::new("Probe", "1.0.0-dev", "sound");
    package.save(&sandbox.path("later"));
    let file = package.save(&sandbox.path("feed"));
    let sound = package.bytes();
    let mut flipped = sound.clone();
    flipped[memchr::memmem::find(&sound, b"sound").unwrap()] ^= 1;

    for (bytes, feeds) in [(&sound[..sound.len() / 2], &["feed", "later"][..]), (&flipped, &["feed"])] {
        fs::write(&file, bytes).unwrap();
        assert_has(sandbox.build(PROBE, feeds).unwrap_err(), "feed/Probe.1.0.0-dev.nupkg is corrupt");
    }
}

fn a_cache_that_cannot_be_used_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    for (cache, cause) in [("file/cache", "Not a directory"), ("a;b", "a path with `;`")] {
        let error = finish(sandbox.command(PROBE, &["."]).env("MTP_CONFORMANCE_CACHE", cache)).unwrap_err();
        assert_has(&error, cause);
        assert_has(&error, "MTP_CONFORMANCE_CACHE can name another folder");
    }
}

fn a_missing_runtime_is_a_set_up_failure() {
    let with =
        |framework: &str| Builder::new(BuildOptions { framework: Some(framework.into()), ..BuildOptions::default() });
    let error = with("net99.0").dotnet().unwrap_err();
    assert!(!error.is_usage());
    assert_has(error, ".NET 99.0 runtime");
    assert!(with("net45").dotnet().unwrap_err().is_usage());

    let builder = with("net99.0");
    let reference = builder.build(&builder.resolve("reference").unwrap()).unwrap();
    assert_eq!(reference.empty.args, ["reference-host", "--empty"]);
}

fn names_resolve_in_any_letter_case() {
    let builder = builder(&[]);
    for target in matrix() {
        assert_eq!(builder.resolve(&target.to_string().to_uppercase()).unwrap(), target);
    }
    assert_eq!(builder.resolve("MSTest@4.6.0-DEV+abc").unwrap().to_string(), "mstest@4.6.0-dev");
}

fn no_version_means_the_newest_in_the_first_feed() {
    let sandbox = Sandbox::new();
    for version in ["4.9.0", "4.10.0-dev", "4.10.0-dev.symbols"] {
        sandbox.write(&format!("a/MSTest.TestAdapter.{version}.nupkg"), "");
    }
    sandbox.write("b/mstest.testadapter/5.0.0/mstest.testadapter.5.0.0.nupkg", "");
    let [a, b] = ["a", "b"].map(|feed| sandbox.path(feed).display().to_string());

    assert_eq!(builder(&[&a, &b]).resolve("mstest").unwrap().to_string(), "mstest@4.10.0-dev");
    assert_eq!(builder(&[&b, &a]).resolve("mstest").unwrap().to_string(), "mstest@5.0.0");
    assert_has(builder(&[&a]).resolve("tunit").unwrap_err(), "no version of TUnit.Engine");
}

fn bad_names_are_usage_errors_with_advice() {
    let options =
        BuildOptions { feeds: vec!["no-such-feed".into()], mtp: "2.6.0-dev".parse().ok(), ..BuildOptions::default() };
    let builder = Builder::new(options);
    for (name, advice) in [
        ("mstets@4.5.3", "Did you mean `mstest`?"),
        ("referense", "Did you mean `reference`?"),
        ("mstest@v4.5", "did you mean mstest@4.5.0?"),
        ("mstest@", "not an exact version"),
        ("mstest@3.10.4", "3.11.0 or later"),
        ("reference@1.0.0", "no versions"),
        ("custom@2.5.3", "name custom@2.6.0-dev"),
        ("mstest", "\"no-such-feed\" is not a folder"),
        ("no@such.toml", "no@such.toml"),
    ] {
        let error = builder.resolve(name).unwrap_err();
        assert!(error.is_usage(), "{error}");
        assert_has(error, advice);
    }
}

fn bad_target_files_are_usage_errors() {
    let sandbox = Sandbox::new();
    sandbox.write("tests/Tests.cs", "");
    sandbox.write("notes/readme.txt", "");
    for (text, advice) in [
        ("name = 'mine'\ntest = ['tests']", "unknown field `test`"),
        ("name = 'mine'\ntests = ['nowhere']", "cannot read the folder \"nowhere\""),
        ("name = 'mine'\ntests = ['notes']", "no .cs file"),
        ("name = '../mine'\ntests = ['tests']", "must start with a letter"),
        ("name = 'MSTest'\ntests = ['tests']", "already named `mstest`"),
        ("name = 'mine'\ntests = ['tests']\npackages.Other = '1.*'", "needs an exact version"),
    ] {
        sandbox.write("target.toml", format!("package = 'Mine'\n{text}"));
        let error = builder(&[]).resolve(&format!("{}@1.0.0", sandbox.path("target.toml").display())).unwrap_err();
        assert!(error.is_usage(), "{error}");
        assert_has(error, advice);
    }
}
