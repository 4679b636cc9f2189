//! Versions that NuGet accepts and SemVer does not.

use std::path::PathBuf;

use mtp_conformance::internals::{Key, Official, Snapshots};

use super::building::PROBE;
use super::feeds::Package;
use super::promises::builder;
use crate::support::{Sandbox, assert_has};

pub fn every_nuget_version_is_accepted_wherever_one_is_named() {
    for (name, normalised) in [("mstest@4.5", "mstest@4.5.0"), ("mstest@04.5.3.1-CI+a", "mstest@4.5.3.1-ci")] {
        assert_eq!(builder(&[]).resolve(name).unwrap().to_string(), normalised);
    }
    assert_eq!(Official::parse("official@2.6.0.7").unwrap().unwrap().to_string(), "official@2.6.0.7");

    let sandbox = Sandbox::new();
    sandbox.expect("run --target custom@2.6.0.1 --mtp 2.06.0.2-DEV", 2, &["name custom@2.6.0.2-dev"]);
    sandbox.expect("run --mtp 2.6.0.0.1", 2, &["is not an exact version"]);

    sandbox.write("tests/Tests.cs", "");
    let file = "name = 'mine'\npackage = 'Mine'\noldest = '1.2.0.4'\ntests = ['tests']\npackages.Other = '1.0+a'";
    sandbox.write("target.toml", file);
    let (target, feed) = (sandbox.path("target.toml").display().to_string(), sandbox.path("feed"));
    assert_has(builder(&[]).resolve(&format!("{target}@1.2.0.3")).unwrap_err(), "need 1.2.0.4 or later");

    // The last is another package, whose file's name reads as Mine 2.1.0.0.
    for (id, version) in [("Mine", "1.2"), ("Mine", "1.2.0.9"), ("Mine", "1.02.0.10"), ("Mine.2", "1.0.0")] {
        Package::new(id, version, "").save(&feed);
    }
    assert_eq!(builder(&[&feed.display().to_string()]).resolve(&target).unwrap().to_string(), "mine@1.2.0.10");
}

pub fn a_four_part_version_is_restored_from_the_first_feed() {
    let sandbox = Sandbox::new();
    Package::new("Probe", "1.0.0-dev", "only").needs("Inner", "2.0.0.1-ci").save(&sandbox.path("a"));
    Package::new("Inner", "2.0.0.01-CI", "first").save(&sandbox.path("a"));
    Package::new("Inner", "2.0.0.1-ci", "last").save(&sandbox.path("b"));
    let built = sandbox.build(PROBE, &["a", "b"]).unwrap();
    assert_eq!(built.outputs, ["Inner=first Probe=only"]);
    assert_eq!(built.provenance.packages[0].version, "2.0.0.1-ci");
}

pub fn a_snapshot_applies_from_its_four_part_version_on() {
    let sandbox = Sandbox::new();
    let file = |from: &str| format!("mstest/builtin/{from}/zero-results__no-tests.snap");
    for from in ["4.5.3", "4.5.3.2", "4.5.3.10"] {
        sandbox.write(&file(from), from);
    }
    let snapshots = Snapshots::load(&sandbox.path("")).unwrap();
    for (version, from) in
        [("4.5.3.1", "4.5.3"), ("4.5.3.2-ci", "4.5.3.2"), ("4.5.3.9", "4.5.3.2"), ("4.6", "4.5.3.10")]
    {
        let key = Key::of(&format!("mstest@{version}"), "builtin", "zero-results/no-tests");
        assert_eq!(snapshots.file_of(&key), Some(PathBuf::from(file(from))), "{version}");
    }
}
