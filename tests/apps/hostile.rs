//! Each hostile host gets its verdict, both through the client and from `check`, which has none.

use std::fs;
use std::time::Duration;

use libtest_mimic::Trial;
use mtp_conformance::internals::Clause::{self, *};
use mtp_conformance::internals::{
    Case, CaseReport, CaseStatus, Expectation, OutDir, Plan, SCENARIO, Setup, TargetAndClient, Timeouts, Verdict,
    decide,
};
use mtp_conformance::process::MAX_LOG_BYTES;
use tokio_util::sync::CancellationToken;

use crate::checked::with;
use crate::host::Mode;
use crate::support::{Sandbox, assert_has, exits_with};

const VERDICTS: &[(Mode, Clause, &str)] = &[
    (Mode::NeverConnects, ProcessConnects, "did not connect in time"),
    (Mode::ExitsAtOnce, ProcessConnects, "exited before it connected"),
    (Mode::NeverAnswers, RpcOneResponse, "no response in time"),
    (Mode::NeverReads, RpcOneResponse, "no response in time"),
    (Mode::Drips, FrameWellFormed, "left unfinished"),
    (Mode::EndsWithoutResponse, RpcOneResponse, "no response in time"),
    (Mode::NeverExits, ProcessExits, "did not exit"),
    (Mode::FloodsFrames, FrameWellFormed, "MiB for one connection"),
    (Mode::BadHeader, FrameWellFormed, "not `Name: value`"),
    (Mode::EndlessHeader, FrameWellFormed, "too long"),
    (Mode::InvalidUtf8, FrameWellFormed, "not UTF-8"),
    (Mode::DeepNesting, FrameWellFormed, "128 levels"),
    (Mode::HugeLength, FrameWellFormed, "over the limit of 128 MiB"),
    (Mode::Truncated, FrameWellFormed, "ended inside a frame"),
];

#[derive(Clone, Copy, Debug)]
enum Route {
    Client,
    Check,
}

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        a_flood_of_output_is_no_fault_and_only_its_start_is_kept,
        frames_may_come_one_byte_at_a_time,
        a_stranger_cannot_pose_as_a_fixture,
        a_stranger_at_the_hosts_port_is_noticed,
        test_names_stay_text_everywhere,
    ];
    for &(mode, clause, reason) in VERDICTS {
        // A user's app may send gigabytes, which is too much for a test.
        let routes = if mode == Mode::FloodsFrames { &[Route::Client][..] } else { &[Route::Client, Route::Check] };
        trials.extend(routes.iter().map(|&route| {
            Trial::test(format!("hostile::{mode}::{route:?}"), move || {
                let case = play(&Sandbox::new(), mode, route);
                // The broken frame stood for a response. A client discards the host at once, unless the frame never
                // ends, but `check` waits for that response.
                let is_waited_for = mode == Mode::Drips || matches!(route, Route::Check);
                let follows = (clause == FrameWellFormed && is_waited_for).then_some(RpcOneResponse);
                let faults = case.judgement.clauses.iter().filter(|it| it.verdict < Verdict::Pass);
                let faults: Vec<_> = faults.filter(|it| it.id != FinalityExplicit && Some(it.id) != follows).collect();
                assert_eq!(faults.iter().map(|it| (it.id, it.verdict)).collect::<Vec<_>>(), [(clause, Verdict::Fail)]);
                assert_has(&faults[0].reason, reason);
                assert_eq!(case.status, CaseStatus::Failed);
                Ok(())
            })
        }));
    }
    trials
}

/// Through the client, the host is taken for one with fixtures, as in `run`.
fn play(sandbox: &Sandbox, mode: Mode, route: Route) -> CaseReport {
    let plan = Plan::with_timeout(Duration::from_secs(60));
    // A flood must reach its limit or its end before any deadline passes, however slowly this build reads it.
    let is_flood = matches!(mode, Mode::FloodsFrames | Mode::FloodsOutput);
    let patience = if is_flood { Duration::from_secs(600) } else { Timeouts::NATIVE.patience };
    let setup = Setup {
        timeouts: Timeouts { patience, ..Timeouts::NATIVE },
        has_fixtures: matches!(route, Route::Client),
        ..plan.setup(mode.launch())
    };
    let script = async |case: &Case<'_>| match route {
        Route::Client => case.launch().await?.exit().await,
        Route::Check => plan.play(case).await,
    };
    let subject = TargetAndClient { target: "host".to_owned(), client: "builtin".to_owned(), rerun: String::new() };
    let (out, script) = (OutDir::open(sandbox.path("out")).unwrap(), (SCENARIO, &[ProcessExits][..], script));
    let mut case = subject.play_script(&setup, script, (&out, 1), &CancellationToken::new()).unwrap();
    decide(&mut case, Expectation::Shipped, &[]);
    case
}

fn a_flood_of_output_is_no_fault_and_only_its_start_is_kept() {
    let sandbox = Sandbox::new();
    assert_eq!(play(&sandbox, Mode::FloodsOutput, Route::Client).status, CaseStatus::Conforms);
    assert_eq!(fs::metadata(sandbox.path("out/host/check.log")).unwrap().len() / MAX_LOG_BYTES, 2);
}

fn frames_may_come_one_byte_at_a_time() {
    assert_eq!(play(&Sandbox::new(), Mode::WritesBytewise, Route::Client).status, CaseStatus::Conforms);
}

fn a_stranger_cannot_pose_as_a_fixture() {
    let case = play(&Sandbox::new(), Mode::ForgesMarker, Route::Client);
    assert_eq!(case.status, CaseStatus::Conforms);
    assert!(case.judgement.events.iter().all(|event| !event.text.starts_with("fixture:")));
}

fn a_stranger_at_the_hosts_port_is_noticed() {
    for route in [Route::Client, Route::Check] {
        let case = play(&Sandbox::new(), Mode::ConnectsTwice, route);
        assert_has(case.problems.concat(), "two programs connected");
        assert_eq!((case.status, with(Verdict::Pass, &case)), (CaseStatus::Failed, vec![]));
    }
}

fn test_names_stay_text_everywhere() {
    let sandbox = Sandbox::new();
    let terminal = exits_with(1, sandbox.check(Mode::HostileNames, &[]).env("CLICOLOR_FORCE", "1"));
    let read = |name: &str| fs::read_to_string(sandbox.path("reports/check").join(name)).unwrap();
    let [page, junit, trx, markdown] = ["index.html", "junit.xml", "results.trx", "summary.md"].map(read);
    // The page has names only in compressed form. The tests in a browser read them there.
    [&terminal, &junit, &trx, &markdown].into_iter().for_each(|text| assert_has(text, "vso"));
    for text in [&terminal, &page, &junit, &trx, &markdown] {
        for active in ["\u{1b}[2J", "\u{7}", "\u{202e}", "::error", "##vso"] {
            assert!(!text.contains(active), "{active:?} in:\n{text}");
        }
    }
    for markup in [&page, &junit, &trx] {
        assert!(!markup.contains("</script><b>"), "{markup}");
    }
    let outside_code = markdown.split("```").step_by(2);
    assert!(outside_code.into_iter().all(|text| !text.contains("<b>]]>") && !text.contains("![x](")), "{markdown}");
}
