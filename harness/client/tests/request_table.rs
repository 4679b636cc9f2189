//! The state machine: a table of responses, and properties of any sequence of calls.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use uuid::Uuid;

use super::*;
use crate::client::request_table::RequestTable;
use crate::client::{Abort, Refusal, Reuse, Status, Taint};
use crate::wire::proposed::Negotiated;
use crate::wire::{Node, Reply, RpcError};

fn says(status: &str, reusable: bool) -> Result<Reply, RpcError> {
    let completion = json!({ "status": status, "reusable": reusable, "reason": "why" });
    Ok(serde_json::from_value(json!({ "completion": completion })).unwrap())
}

fn error(code: i64) -> RpcError {
    RpcError { code, message: "why".into() }
}

fn result(uid: &str, state: &str) -> Node {
    serde_json::from_value(node(uid, state)).unwrap()
}

#[test]
fn each_response_has_its_status_and_taint() {
    use {Status::*, Taint::*};
    let (plain, rejected) = (|| Ok(Reply::default()), |code| Aborted(Abort::Rejected(error(code))));
    for (drain, stop, state, response, status, taint) in [
        (true, true, "passed", says("stopped", true), Stopped, None),
        (true, true, "timed-out", says("completed", true), Completed, None),
        (true, false, "passed", says("completed", false), Completed, Some(HostSaysSo("why".into()))),
        (true, false, "passed", plain(), Completed, Some(UnknownState)),
        (true, true, "passed", Err(error(-32800)), Stopped, Some(UnknownState)),
        (false, false, "failed", plain(), Completed, None),
        (false, false, "timed-out", plain(), Completed, Some(TimeoutWithoutDrain)),
        (false, true, "passed", plain(), Completed, Some(StopWithoutDrain)),
        (false, true, "passed", Err(error(-32800)), Stopped, Some(StopWithoutDrain)),
        (false, false, "passed", Err(error(-32800)), rejected(-32800), Some(UnknownState)),
        (false, true, "passed", Err(error(-32603)), rejected(-32603), Some(UnknownState)),
        (false, false, "passed", Err(error(-32602)), rejected(-32602), None),
        (true, false, "passed", Err(error(-32010)), rejected(-32010), None),
        (true, false, "passed", Err(error(-32011)), rejected(-32011), None),
        (true, false, "passed", Err(error(-32012)), rejected(-32012), Some(HostSaysSo("why".into()))),
        (true, true, "passed", Err(error(-32013)), rejected(-32013), None),
        (true, false, "passed", Err(error(-32014)), rejected(-32014), Some(UnknownState)),
        (false, false, "passed", Err(error(-32010)), rejected(-32010), Some(UnknownState)),
    ] {
        let row = format!("{drain} {stop} {state} {response:?}");
        let mut requests = RequestTable::new(Negotiated { drain, ..Negotiated::default() }, false);
        let id = requests.begin(RunId::random()).unwrap();
        assert!(!stop || requests.stop(id));
        requests.keep(id, [result("a", state)], vec![]);
        let outcome = requests.answer(id, response).unwrap();
        assert_eq!(
            (outcome.status, outcome.reuse),
            (status, taint.clone().map_or(if drain { Reuse::Reusable } else { Reuse::Unknown }, Reuse::No)),
            "{row}"
        );
        assert_eq!(requests.begin(RunId::random()).err(), taint.map(Refusal::Tainted), "{row}");
    }
}

/// A call, on the run with one of a few IDs.
#[derive(Clone, Debug)]
enum TableStep {
    Begin,
    Stop,
    CancelWait,
    Update,
    Answer { reusable: bool },
    Abort,
}

fn steps() -> impl Strategy<Value = Vec<(TableStep, u128)>> {
    let step = prop_oneof![
        10 => Just(TableStep::Begin),
        4 => Just(TableStep::Stop),
        3 => Just(TableStep::CancelWait),
        10 => Just(TableStep::Update),
        10 => prop::bool::weighted(0.8).prop_map(|reusable| TableStep::Answer { reusable }),
        1 => Just(TableStep::Abort),
    ];
    prop::collection::vec((step, 0..4_u128), 0..60)
}

/// What the test knows of a run that is pending.
#[derive(Default)]
struct Pending {
    stopped: bool,
    unwatched: bool,
    results: Vec<String>,
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_run_starts_only_when_it_is_safe_and_ends_once_with_its_own_results(
        drain: bool, isolates: bool, wants_overlap: bool, steps in steps(),
    ) {
        let negotiated = Negotiated { drain, finality: None, isolation: drain && isolates };
        let mut requests = RequestTable::new(negotiated, wants_overlap);
        let overlap = wants_overlap && (isolates || !drain);
        let (mut ids, mut pending, mut spoiled) = (BTreeMap::new(), BTreeMap::<i64, Pending>::new(), false);
        for (number, (step, run)) in steps.into_iter().enumerate() {
            let (run_id, id) = (RunId(Uuid::from_u128(run)), ids.get(&run).copied().unwrap_or(0));
            match step {
                TableStep::Begin => {
                    let is_clear = pending.values().all(|it| overlap && !it.stopped && !it.unwatched);
                    let admitted = requests.begin(run_id).ok();
                    prop_assert_eq!(admitted.is_some(), is_clear && !spoiled && id == 0);
                    ids.extend(admitted.map(|id| (run, id)));
                    pending.extend(admitted.map(|id| (id, Pending::default())));
                    prop_assert_eq!(ids.values().filter(|&&id| id > 1).collect::<BTreeSet<_>>().len(), ids.len());
                }
                TableStep::Stop => {
                    prop_assert_eq!(requests.stop(id), pending.get(&id).is_some_and(|it| !it.stopped));
                    pending.entry(id).and_modify(|it| it.stopped = true);
                }
                TableStep::CancelWait => {
                    requests.cancel_wait(id);
                    pending.entry(id).and_modify(|it| it.unwatched = true);
                }
                TableStep::Update => {
                    prop_assert_eq!(requests.route(&run_id.to_string()), pending.contains_key(&id).then_some(id));
                    requests.keep(id, [result(&number.to_string(), "passed")], vec![]);
                    pending.entry(id).and_modify(|it| it.results.push(number.to_string()));
                }
                TableStep::Answer { reusable } => {
                    let (outcome, run) = (requests.answer(id, says("completed", reusable)), pending.remove(&id));
                    prop_assert_eq!(outcome.is_some(), run.is_some());
                    let Some((outcome, run)) = outcome.zip(run) else { continue };
                    spoiled |= if drain { !reusable } else { run.stopped };
                    prop_assert_eq!(outcome.reuse == Reuse::Reusable, drain && !spoiled);
                    prop_assert_eq!(outcome.reuse == Reuse::Unknown, !drain && !spoiled);
                    prop_assert_eq!(uids(&outcome), run.results);
                }
                TableStep::Abort => {
                    for (id, outcome) in requests.abort(&Abort::Discarded) {
                        prop_assert_eq!(uids(&outcome), pending.remove(&id).unwrap().results);
                        prop_assert_eq!(outcome.status, Status::Aborted(Abort::Discarded));
                    }
                    prop_assert!(pending.is_empty());
                    spoiled = true;
                }
            }
        }
    }
}
