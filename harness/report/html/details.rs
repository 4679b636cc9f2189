//! All that the page shows of one case, compressed on its own, so that opening the page unpacks nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use data_encoding::BASE64;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::json;

use crate::contract::verdict::Seq;
use crate::report::CaseReport;
use crate::report::out_dir::inside;
use crate::report::result::CaseResult;

/// How much the page has of one event.
const EVENT_BYTES: u64 = 32 << 10;
/// How much it has of all the events of a case, beyond those that show a failure or a change.
const HISTORY_BYTES: usize = 512 << 10;
/// How much it has of the end of a log.
const LOG_BYTES: u64 = 64 << 10;

/// The details of a case: JSON, in zlib's format, in Base64. The page says so if a file could not be read.
pub(super) fn packed(case: &CaseReport, folder: &Path) -> io::Result<String> {
    let open = |file: &Option<String>| {
        let path = inside(folder, Path::new(file.as_ref()?)).ok().filter(|path| path.is_file())?;
        File::open(path).ok()
    };
    let changes = case.changes.iter().map(|change| {
        let result = CaseResult::from(change.kind).to_string();
        json!({
            "result": result,
            "title": change.title(),
            "expected": change.expected,
            "actual": change.actual,
            "events": change.events,
        })
    });
    let unchanged = [CaseResult::Failed, CaseResult::NotCompared, CaseResult::KnownGap];
    let gaps = case.unmet_clauses().filter(|ruling| unchanged.contains(&case.result_of(ruling))).map(|ruling| {
        let result = case.result_of(ruling).to_string();
        json!({ "result": result, "clause": ruling.id, "reason": ruling.reason, "events": ruling.events })
    });
    let problems = case.problems.iter().filter(|_| case.changes.is_empty());
    let details = json!({
        "notes": Vec::from_iter(problems.chain(&case.judgement.not_applicable)),
        "changes": Vec::from_iter(changes),
        "gaps": Vec::from_iter(gaps),
        "diff": case.snapshot_diff,
        "rerun": case.rerun,
        "transcript": case.judgement.transcript,
        "events": case.judgement.events,
        "history": { "path": case.history, "events": open(&case.history).and_then(|file| events(case, file).ok()) },
        "log": { "path": case.log, "end": open(&case.log).and_then(|file| end_of_log(file).ok()) },
        "limits": { "event": EVENT_BYTES, "history": HISTORY_BYTES, "log": LOG_BYTES },
    });
    let mut encoder = ZlibEncoder::new(vec![], Compression::default());
    encoder.write_all(details.to_string().as_bytes())?;
    Ok(BASE64.encode(&encoder.finish()?))
}

/// The line of each event that the page lists, and whether it was cut.
fn events(case: &CaseReport, history: File) -> io::Result<BTreeMap<Seq, (String, bool)>> {
    let cited = case.changes.iter().flat_map(|it| &it.events).chain(case.unmet_clauses().flat_map(|it| &it.events));
    let cited: BTreeSet<Seq> = cited.copied().collect();
    let listed: BTreeSet<Seq> = case.judgement.events.iter().map(|event| event.seq).collect();
    let (mut reader, mut events, mut size) = (BufReader::new(history), BTreeMap::new(), 0);
    // The header is line 0, and then each event's number is that of its line.
    for seq in 0.. {
        let mut line = vec![];
        if reader.by_ref().take(EVENT_BYTES).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let is_cut = !line.ends_with(b"\n") && reader.skip_until(b'\n')? > 1;
        if cited.contains(&seq) || (listed.contains(&seq) && size + line.len() <= HISTORY_BYTES) {
            size += line.len();
            events.insert(seq, (String::from_utf8_lossy(line.trim_ascii()).into_owned(), is_cut));
        }
    }
    Ok(events)
}

/// The end of a log, where a crash is, and whether there was more before it.
fn end_of_log(mut log: File) -> io::Result<(String, bool)> {
    let (start, mut bytes) = (log.metadata()?.len().saturating_sub(LOG_BYTES), vec![]);
    log.seek(SeekFrom::Start(start))?;
    log.take(LOG_BYTES).read_to_end(&mut bytes)?;
    Ok((String::from_utf8_lossy(&bytes).into_owned(), start > 0))
}
