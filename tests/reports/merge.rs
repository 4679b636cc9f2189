//! Merging shards.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use mtp_conformance::internals::{Capability, OutDir, RunReport, Shard, merge};
use tempfile::tempdir;

use super::sample::{MSTEST, case, report};
use crate::support::assert_has;

/// Saves a shard of two, with one case, its history and its log.
fn shard(root: &Path, index: u32, change: fn(&mut RunReport)) -> PathBuf {
    let mut report = report([case(MSTEST, &format!("a/{index}"), &[])]);
    report.shard = Some(Shard { index, count: 2 });
    let out = OutDir::open(root.join(index.to_string())).unwrap();
    for extension in ["jsonl", "host-1.log"] {
        write!(out.create(format!("{MSTEST}/a/{index}.{extension}")).unwrap(), "{index}").unwrap();
    }
    change(&mut report);
    out.save(&report).unwrap();
    out.path().to_owned()
}

#[test]
fn shards_merge_in_any_order_with_their_evidence() {
    let dir = tempdir().unwrap();
    let first = shard(dir.path(), 1, |_| {});
    let second = shard(dir.path(), 2, |report| (report.interrupted, report.problems) = (true, vec!["stale".into()]));
    // As in a CI artifact.
    fs::remove_file(second.join(".mtp-conformance")).unwrap();

    let (whole, out) = merge(&[second, first], dir.path().join("all")).unwrap();
    assert_eq!(whole.cases.iter().map(|case| &case.scenario).collect::<Vec<_>>(), ["a/1", "a/2"]);
    assert_eq!((whole.shard, whole.interrupted, whole.targets.len()), (None, true, 1));
    assert_eq!(whole.problems, ["stale"]);
    for (file, text) in [("1.jsonl", "1"), ("2.jsonl", "2"), ("2.host-1.log", "2")] {
        assert_eq!(fs::read_to_string(out.path().join(MSTEST).join("a").join(file)).unwrap(), text);
    }
}

#[test]
fn a_shard_that_does_not_belong_is_named() {
    #[track_caller]
    fn check(change: fn(&mut RunReport), says: &str) {
        let dir = tempdir().unwrap();
        let shards = [shard(dir.path(), 1, |_| {}), shard(dir.path(), 2, change)];
        assert_has(merge(&shards, dir.path().join("all")).unwrap_err(), says);
        assert!(!dir.path().join("all").exists());
    }
    check(|report| report.shard = None, "is not a shard");
    check(|report| report.shard = Some(Shard { index: 1, count: 2 }), "are the same shard");
    check(|report| report.shard = Some(Shard { index: 2, count: 3 }), "split the suite differently");
    check(|report| report.shard = Some(Shard { index: 3, count: 2 }), "impossible number");
    check(|report| report.harness = "9.0.0".into(), "different versions of the harness");
    check(|report| report.require = vec![Capability::Client], "the same --require");
    check(|report| report.targets[0].packages[0].sha512 = "other".into(), "the package MSTest.TestAdapter");
    check(|report| report.cases[0].scenario = "a/1".into(), "both contain a/1 on mstest@4.5.3");
    check(|report| report.cases[0].history = Some("lost.jsonl".into()), "lacks lost.jsonl");
    check(|report| report.cases[0].history = Some("../1/report.json".into()), "leads out of the report's folder");
}

#[test]
fn a_missing_shard_is_named() {
    let dir = tempdir().unwrap();
    assert_has(merge(&[shard(dir.path(), 1, |_| {})], dir.path().join("all")).unwrap_err(), "shard 2/2 is missing");
}

#[test]
fn merging_into_a_shard_loses_nothing() {
    let dir = tempdir().unwrap();
    let shards = [shard(dir.path(), 1, |_| {}), shard(dir.path(), 2, |_| {})];
    assert_has(merge(&shards, shards[1].join(".")).unwrap_err(), "--out would replace shard 2/2");
    assert_eq!(RunReport::load(&shards[1]).unwrap().cases.len(), 1);
}
