//! Seeded tests of the two readers that take bytes from outside: the frame decoder and the history reader.

use std::io::{self, BufReader, Read};
use std::sync::LazyLock;
use std::{fs, iter};

use fastrand::Rng;
use mtp_conformance::internals::{History, LoadError, MAX_LINE_BYTES, Verdict, judge};
use mtp_conformance::wire::{Frame, FrameReader, MAX_BODY_BYTES, MAX_HEADER_BYTES, Message};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::checked::OUT;
use crate::support::{Sandbox, assert_has, exits_with};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        any_bodies_come_back_in_any_pieces,
        a_split_at_any_byte_gives_the_same_frames,
        damaged_frames_lose_no_byte_wherever_they_are_split,
        frame_limits_are_exact,
        a_damaged_history_is_refused_or_judged,
        a_wrong_byte_in_a_history_is_named_by_its_line_or_judged,
        a_history_that_is_cut_anywhere_has_no_pass,
        an_endless_line_is_refused,
    ]
}

/// The frames, why there are no more, and the bytes that are left.
fn decode(stream: impl AsyncRead + Unpin) -> (Vec<Frame>, String, Vec<u8>) {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let (mut reader, mut frames) = (FrameReader::new(stream), vec![]);
        let end = loop {
            match reader.next().await {
                Ok(Some(frame)) => frames.push(frame),
                end => break end.err().map(|error| error.to_string()).unwrap_or_default(),
            }
        };
        let (unused, mut stream) = reader.into_rest();
        let mut rest = unused.to_vec();
        stream.read_to_end(&mut rest).await.unwrap();
        (frames, end, rest)
    })
}

fn decode_split(bytes: &[u8], at: usize) -> (Vec<Frame>, String, Vec<u8>) {
    decode(AsyncReadExt::chain(&bytes[..at], &bytes[at..]))
}

fn frames() -> Vec<Frame> {
    let bodies = [r#"{"jsonrpc":"2.0","id":1,"result":{"é":"😀"}}"#, "", "\r\n\r\nContent-Length: 1\r\n\r\n", "[]"];
    bodies.map(Frame::new).into()
}

fn joined(frames: &[Frame]) -> Vec<u8> {
    frames.iter().flat_map(Frame::bytes).collect()
}

fn any_bodies_come_back_in_any_pieces() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let mut bodies = vec![vec![]; random.usize(..6)];
        for body in &mut bodies {
            // Up to twice the reader's buffer, with short bodies as likely as long ones.
            let longest = 1 << random.u8(..=17);
            body.resize(random.usize(..longest), 0);
            random.fill(body);
        }
        let bytes = joined(&bodies.iter().map(Frame::new).collect::<Vec<_>>());
        let (mut rest, mut stream) = (&bytes[..], Box::new(&b""[..]) as Box<dyn AsyncRead + Unpin>);
        while !rest.is_empty() {
            let piece = rest.split_off(..random.usize(1..=rest.len())).unwrap();
            stream = Box::new(stream.chain(piece));
        }
        let (frames, end, rest) = decode(stream);
        assert!(frames.iter().map(Frame::body).eq(&bodies) && end.is_empty() && rest.is_empty(), "seed {seed}");
    }
}

fn a_split_at_any_byte_gives_the_same_frames() {
    let bytes = joined(&frames());
    for at in 0..=bytes.len() {
        assert_eq!(decode_split(&bytes, at), (frames(), String::new(), vec![]), "split at {at}");
    }
}

fn damaged_frames_lose_no_byte_wherever_they_are_split() {
    let pieces: [&[u8]; 8] = [b"", b"\r\n", b"\n", b":", b"9", b"-", b"\xff", b"Content-Length: 2\r\n"];
    for seed in 0..2000 {
        let (mut random, mut bytes) = (Rng::with_seed(seed), joined(&frames()));
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len() - 3);
            bytes.splice(at..at + random.usize(..4), random.choice(pieces).unwrap().iter().copied());
        }
        let whole = decode(&bytes[..]);
        assert_eq!([joined(&whole.0), whole.2.clone()].concat(), bytes, "seed {seed}");
        assert_eq!(decode_split(&bytes, random.usize(..bytes.len())), whole, "seed {seed}");
        whole.0.iter().for_each(|frame| drop(Message::parse(frame.body())));
    }
}

fn frame_limits_are_exact() {
    let declared = |length: usize| decode(format!("Content-Length: {length}\r\n\r\n").as_bytes()).1;
    assert_has(declared(MAX_BODY_BYTES), "ended inside a frame");
    assert_has(declared(MAX_BODY_BYTES + 1), "over the limit");
    let padded = |size: usize| decode(format!("{:width$}\r\n\r\n", "Content-Length: 0", width = size - 4).as_bytes());
    assert_eq!(padded(MAX_HEADER_BYTES).0.len(), 1);
    assert_has(&padded(MAX_HEADER_BYTES + 1).1, "too long");
}

/// Whole histories with markers, stops, retries and a client's reports.
static HISTORIES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    let scenarios = "superseded-retry,repeated-runs/two-assemblies,stray-updates";
    exits_with(0, &mut sandbox.harness(&format!("run --target reference --scenario {scenarios} --out {OUT}")));
    let read = |history: String| fs::read_to_string(sandbox.path("reports/check").join(history)).unwrap();
    sandbox.report(OUT).cases.into_iter().map(|case| read(case.history.unwrap())).collect()
});

/// Events are dropped, repeated, moved and given other numbers, and then numbered again so that the rules see them.
fn a_damaged_history_is_refused_or_judged() {
    let (mut judged, mut refused) = (0, 0);
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let mut lines: Vec<String> = random.choice(&*HISTORIES).unwrap().lines().map(str::to_owned).collect();
        for _ in 0..random.usize(1..12) {
            let (one, other) = (random.usize(1..lines.len()), random.usize(1..lines.len()));
            match random.u8(..4) {
                0 => drop(lines.remove(one)),
                1 => lines.insert(one, lines[other].clone()),
                2 => lines.swap(one, other),
                _ => {
                    let digits: Vec<_> = lines[one].match_indices(char::is_numeric).map(|(at, _)| at).collect();
                    let (at, number) = (random.choice(digits).unwrap(), random.choice(["0", "2", "4294967295", "-1"]));
                    lines[one].replace_range(at..=at, number.unwrap());
                }
            }
        }
        let events =
            (1..).zip(&lines[1..]).map(|(seq, line)| format!("{{\"seq\":{seq},{}\n", line.split_once(',').unwrap().1));
        let text: String = iter::once(format!("{}\n", lines[0])).chain(events).collect();
        match std::panic::catch_unwind(|| History::read(text.as_bytes()).map(judge)) {
            Ok(Ok(_)) => judged += 1,
            Ok(Err(_)) => refused += 1,
            Err(_) => panic!("seed {seed}:\n{text}"),
        }
    }
    assert!(judged > 50 && refused > 0, "{judged} were judged, and {refused} refused");
}

fn a_wrong_byte_in_a_history_is_named_by_its_line_or_judged() {
    let whole = HISTORIES[0].as_bytes();
    for seed in 0..200 {
        let (mut random, mut bytes) = (Rng::with_seed(seed), whole.to_vec());
        let at = random.usize(HISTORIES[0].find('\n').unwrap() + 1..whole.len());
        bytes[at] = *random.choice(b"\0\xff\n\"\\{[:9x").unwrap();
        match History::read(&bytes[..]) {
            Ok(history) => assert!(!judge(history).clauses.is_empty(), "seed {seed}"),
            Err(error) => {
                let line = 1 + whole[..at].iter().filter(|&&byte| byte == b'\n').count();
                assert!(
                    matches!(error, LoadError::Line(it, _) if it == line || it == line + 1),
                    "seed {seed}: {error}"
                );
            }
        }
    }
}

fn a_history_that_is_cut_anywhere_has_no_pass() {
    let (mut random, whole) = (Rng::with_seed(1), HISTORIES[0].as_bytes());
    let passes =
        |bytes: &[u8]| judge(History::read(bytes).unwrap()).clauses.iter().any(|it| it.verdict == Verdict::Pass);
    assert!(passes(whole));
    for _ in 0..50 {
        let length = random.usize(HISTORIES[0].find('\n').unwrap()..whole.len() - 1);
        assert!(!passes(&whole[..length]), "cut at {length}");
    }
}

fn an_endless_line_is_refused() {
    let error = History::read(BufReader::new(Read::take(io::repeat(b'x'), 2 * MAX_LINE_BYTES as u64))).unwrap_err();
    assert_has(error.to_string(), "over the limit");
}
