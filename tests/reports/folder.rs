//! Loading a report, and the output folder.

use std::io::{self, Write};
use std::{fs, thread};

use mtp_conformance::internals::{OutDir, ReportError, RunReport};
use tempfile::tempdir;

use super::sample::{mixed, saved};
use crate::support::assert_has;

#[test]
fn a_saved_report_loads_from_its_folder_or_its_file_even_with_a_bom() {
    let (dir, report) = (tempdir().unwrap(), mixed());
    let folder = dir.path().join("résumé of runs");
    OutDir::open(&folder).unwrap().save(&report).unwrap();
    assert_eq!(RunReport::load(&folder).unwrap(), report);

    let file = dir.path().join("edited.json");
    fs::write(&file, format!("\u{feff}{}\r\n", serde_json::to_string_pretty(&report).unwrap())).unwrap();
    assert_eq!(RunReport::load(&file).unwrap(), report);
}

#[test]
fn a_bad_report_is_a_usage_error_that_names_the_cause() {
    let dir = tempdir().unwrap();
    assert_has(RunReport::load(&dir).unwrap_err(), "there is no report at");
    let whole = saved(&mixed(), "report.json");
    let later = saved(&RunReport { harness: "99.0.0".to_owned(), ..mixed() }, "report.json");
    for (text, cause) in [
        (&whole[..whole.len() / 2], "is truncated"),
        ("", "is truncated"),
        (r#"{"format": 2, "cases": {}}"#, "has format 2, and this build reads format 1"),
        (r#"{"name": "other"}"#, "is not a report"),
        (&later.replace("drain.quiescent", "drain.later"), "is from version 99.0.0"),
    ] {
        fs::write(dir.path().join("report.json"), text).unwrap();
        let error = RunReport::load(&dir).unwrap_err();
        assert!(error.is_usage());
        assert_has(error, cause);
    }
}

#[test]
fn a_run_removes_the_files_of_an_unfinished_run_and_no_others() {
    let dir = tempdir().unwrap();
    let out = OutDir::open(&dir).unwrap();
    thread::scope(|scope| {
        for name in ["gone/deep/a.jsonl", "shared/b.jsonl"] {
            let out = &out;
            scope.spawn(move || out.create(name).unwrap().write_all(b"ours").unwrap());
        }
    });
    drop(out);
    fs::write(dir.path().join("shared/notes"), "theirs").unwrap();
    // A kill cut the line for `shared/notes.log` short.
    let manifest = fs::File::options().append(true).open(dir.path().join(".mtp-conformance"));
    manifest.unwrap().write_all(b"\"shared/notes").unwrap();

    let out = OutDir::open(&dir).unwrap();
    assert!(dir.path().join("shared/b.jsonl").exists());
    assert!(matches!(out.create("shared/notes"), Err(ReportError::Foreign(_))));
    assert!(!dir.path().join("gone").exists() && !dir.path().join("shared/b.jsonl").exists());
    drop(out);
    OutDir::open(&dir).unwrap().create("new").unwrap();
    assert_eq!(fs::read_to_string(dir.path().join("shared/notes")).unwrap(), "theirs");
}

#[test]
fn a_users_file_with_a_reports_name_is_refused_before_the_run() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("index.html"), "theirs").unwrap();
    assert_has(OutDir::open(&dir).unwrap_err(), "index.html is in the way");
    assert_has(OutDir::open(dir.path().join("index.html")).unwrap_err(), "it is a file");
    assert!(OutDir::open(dir.path().join("index.html/below")).unwrap_err().is_usage());
    assert_eq!(fs::read_to_string(dir.path().join("index.html")).unwrap(), "theirs");
}

#[test]
fn a_second_run_is_refused_and_removes_nothing() {
    let dir = tempdir().unwrap();
    let first = OutDir::open(&dir).unwrap();
    first.save(&mixed()).unwrap();
    assert!(matches!(OutDir::open(&dir), Err(ReportError::Busy(_))));
    assert!(dir.path().join("report.json").exists());
    drop(first);
    OutDir::open(&dir).unwrap().create("new").unwrap();
    assert!(!dir.path().join("report.json").exists());
}

#[cfg(unix)]
#[test]
fn no_path_leads_out_of_the_folder() {
    let dir = tempdir().unwrap();
    let (folder, outside) = (dir.path().join("out"), dir.path().join("keep"));
    fs::create_dir(&folder).unwrap();
    fs::write(&outside, "theirs").unwrap();
    std::os::unix::fs::symlink(dir.path(), folder.join("link")).unwrap();
    let paths = ["../keep", "link/keep", outside.to_str().unwrap()];
    fs::write(folder.join(".mtp-conformance"), paths.map(|path| format!("{path:?}\n")).concat()).unwrap();

    let out = OutDir::open(&folder).unwrap();
    for path in paths {
        assert!(matches!(out.create(path), Err(ReportError::Escapes(_))), "{path}");
    }
    assert_eq!(fs::read_to_string(outside).unwrap(), "theirs");
}

#[test]
fn a_full_disk_is_named_and_is_not_the_users_fault() {
    let error = ReportError::writing("report.json", io::ErrorKind::StorageFull.into());
    assert!(!error.is_usage());
    assert_has(error, "the disk is full");
}
