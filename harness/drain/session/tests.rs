use super::*;
use crate::wire::method;

const RUN_ID: &str = "0badc0de-0000-4000-8000-000000000001";
const OTHER_ID: &str = "0badc0de-0000-4000-8000-000000000002";
const FINALITY_ONLY: Offer = Offer { drain: false, finality: true };

fn id(number: i64) -> RequestId {
    RequestId::Number(number)
}

fn request(number: i64, method: &str, run_id: &str) -> Frame {
    encode::request(&id(number), method, json!({ "runId": run_id }))
}

fn initialize(offer: Offer) -> Frame {
    encode::request(&id(0), method::INITIALIZE, encode::initialize_params(offer))
}

/// Spaced as no serializer of ours would, so that a rewrite shows.
fn initialized() -> Frame {
    Frame::new(r#"{ "jsonrpc": "2.0", "id": 0, "result": { "capabilities": { "testing": { "old": true } } } }"#)
}

fn update(nodes: &[Value]) -> Frame {
    let changes: Vec<_> = nodes.iter().map(|node| json!({ "node": node })).collect();
    encode::notification(method::UPDATE, json!({ "runId": RUN_ID, "changes": changes }))
}

fn node(name: &str, state: &str, marks: &[&str]) -> Value {
    let mut node = json!({ "uid": name, "display-name": name, "execution-state": state });
    if !marks.is_empty() {
        node["traits"] = marks.iter().map(|mark| json!({ "mstest-drain.mark": mark })).collect();
    }
    node
}

fn negotiated(offer: Offer) -> RelayState {
    let mut session = RelayState::new(true);
    passes_to_host(&mut session, &initialize(offer));
    session.host_sent(&initialized());
    session
}

fn serving(offer: Offer, method: &str) -> RelayState {
    let mut session = negotiated(offer);
    passes_to_host(&mut session, &request(1, method, RUN_ID));
    session
}

#[track_caller]
fn passes_to_host(session: &mut RelayState, frame: &Frame) {
    assert_eq!(session.client_sent(frame), [Output::Host(frame.clone())]);
}

#[track_caller]
fn passes_to_client(session: &mut RelayState, frame: &Frame) {
    assert_eq!(session.host_sent(frame), [Output::Client(frame.clone())]);
}

#[track_caller]
fn sent_to_client(outputs: Vec<Output>) -> Value {
    let [Output::Client(frame)] = &outputs[..] else { panic!("{outputs:?}") };
    serde_json::from_slice(frame.body()).unwrap()
}

fn completion(session: &mut RelayState, number: i64) -> Value {
    let response =
        sent_to_client(session.host_sent(&encode::result(&id(number), json!({ "attachments": [{ "uri": "a" }] }))));
    assert_eq!(response["result"]["attachments"][0]["uri"], "a");
    response["result"]["completion"].clone()
}

#[test]
fn only_what_was_offered_is_advertised() {
    let advertised = |offer| {
        let mut session = RelayState::new(true);
        passes_to_host(&mut session, &initialize(offer));
        sent_to_client(session.host_sent(&initialized()))["result"]["capabilities"]["testing"].clone()
    };
    assert_eq!(advertised(Offer { drain: true, finality: false }), json!({ "old": true, "cancellationDrain": true }));
    assert_eq!(advertised(FINALITY_ONLY), json!({ "old": true, "outcomeFinality": "unless-superseded" }));
}

#[test]
fn with_no_offer_or_no_adapter_every_frame_passes_unchanged() {
    for (has_adapter, offer) in [(true, Offer::default()), (false, Offer::ALL)] {
        let mut session = RelayState::new(has_adapter);
        passes_to_host(&mut session, &initialize(offer));
        passes_to_client(&mut session, &initialized());
        passes_to_host(&mut session, &request(1, method::RUN, RUN_ID));
        passes_to_host(&mut session, &request(2, method::RUN, RUN_ID));
        assert_eq!(session.run_starts(), AdapterCommand::StandBy);
        passes_to_host(&mut session, &encode::cancel(&id(1)));
        passes_to_client(&mut session, &encode::error(&id(1), code::CANCELLED, ""));
        passes_to_client(&mut session, &encode::result(&id(2), json!({})));
    }
}

#[test]
fn only_the_handshake_that_the_host_accepts_counts() {
    let mut session = RelayState::new(true);
    passes_to_host(&mut session, &initialize(Offer::ALL));
    passes_to_client(&mut session, &encode::error(&id(0), code::INVALID_PARAMS, "no such version"));
    for offer in [Offer::default(), Offer::ALL] {
        passes_to_host(&mut session, &initialize(offer));
        passes_to_client(&mut session, &initialized());
        passes_to_host(&mut session, &encode::cancel(&id(1)));
    }
}

#[test]
fn finality_alone_leaves_stops_to_the_host() {
    let mut session = serving(FINALITY_ONLY, method::RUN);
    assert_eq!(session.run_starts(), AdapterCommand::StandBy);
    passes_to_host(&mut session, &encode::cancel(&id(1)));
    passes_to_client(&mut session, &encode::result(&id(1), json!({})));
    passes_to_host(&mut session, &request(2, method::RUN, OTHER_ID));
}

#[test]
fn a_stop_reaches_its_own_run_and_never_the_host() {
    let mut session = serving(Offer::ALL, method::RUN);
    assert_eq!(session.client_sent(&encode::cancel(&id(1))), []);
    assert_eq!(session.run_starts(), AdapterCommand::StartStopped);
    completion(&mut session, 1);

    passes_to_host(&mut session, &request(2, method::RUN, OTHER_ID));
    assert_eq!(session.client_sent(&encode::cancel(&id(1))), []);
    assert_eq!(session.run_starts(), AdapterCommand::Start);
    assert_eq!(session.client_sent(&encode::cancel(&id(2))), [Output::Adapter(AdapterCommand::Stop)]);
}

#[test]
fn a_second_request_is_refused_until_the_first_is_answered() {
    for offer in [Offer::ALL, FINALITY_ONLY] {
        let mut session = serving(offer, method::RUN);
        let mut refusal =
            |method, run_id| sent_to_client(session.client_sent(&request(2, method, run_id)))["error"].clone();
        assert_eq!(refusal(method::RUN, OTHER_ID)["code"], code::INVALID_REQUEST);
        assert_eq!(refusal(method::DISCOVER, OTHER_ID)["code"], code::INVALID_REQUEST);
        assert_eq!(refusal(method::RUN, "x")["code"], code::INVALID_PARAMS);
        let same = RUN_ID.to_uppercase();
        assert_eq!(refusal(method::RUN, &same)["message"], "That run ID is active.");
        passes_to_client(&mut session, &encode::error(&id(1), code::INVALID_PARAMS, "a bad filter"));
        passes_to_host(&mut session, &request(3, method::RUN, OTHER_ID));
    }
}

#[test]
fn a_stop_that_cost_no_work_is_a_normal_completion() {
    let mut session = serving(Offer::ALL, method::RUN);
    session.client_sent(&encode::cancel(&id(1)));
    passes_to_client(&mut session, &update(&[node("a", "failed", &[])]));
    assert_eq!(completion(&mut session, 1), json!({ "status": "completed", "reusable": true }));
}

#[test]
fn marks_become_states_and_leave_the_user_s_traits() {
    let with_category = |mut node: Value| {
        let traits = node["traits"].as_array().cloned().unwrap_or_default();
        node["traits"] = traits.into_iter().chain([json!({ "Slow": "" })]).collect();
        node
    };
    let mut session = serving(Offer::ALL, method::RUN);
    let real = node("mstest-drain.mark", "failed", &[]);
    let sent = [real.clone(), with_category(node("b", "failed", &["cancelled"])), node("c", "skipped", &["left-out"])];
    let expected = update(&[real, with_category(node("b", "canceled", &[]))]);
    assert_eq!(sent_to_client(session.host_sent(&update(&sent))), sent_to_client(vec![Output::Client(expected)]));
    assert_eq!(session.host_sent(&update(&[node("d", "in-progress", &["left-out"])])), []);
    assert_eq!(completion(&mut session, 1), json!({ "status": "stopped", "reusable": true }));
}

#[test]
fn abandoned_code_keeps_its_failure_and_taints_every_later_run() {
    let mut session = serving(Offer::ALL, method::RUN);
    let passed_on = sent_to_client(session.host_sent(&update(&[node("Slow", "failed", &["abandoned"])])));
    assert_eq!(passed_on["params"]["changes"][0]["node"], node("Slow", "failed", &[]));
    let expected =
        json!({ "status": "completed", "reusable": false, "reason": "MSTest may have abandoned code of \"Slow\"" });
    assert_eq!(completion(&mut session, 1), expected);
    passes_to_host(&mut session, &request(2, method::RUN, OTHER_ID));
    assert_eq!(completion(&mut session, 2), expected);
}

#[test]
fn a_stopped_discovery_goes_on_to_its_end() {
    let mut session = serving(Offer::ALL, method::DISCOVER);
    assert_eq!(session.client_sent(&encode::cancel(&id(1))), []);
    assert_eq!(completion(&mut session, 1), json!({ "status": "completed", "reusable": true }));
}

#[test]
fn a_run_that_the_host_itself_cancels_guarantees_nothing() {
    let mut session = serving(Offer::ALL, method::RUN);
    session.client_sent(&encode::cancel(&id(1)));
    passes_to_client(&mut session, &encode::error(&id(1), code::CANCELLED, ""));
}

#[test]
fn what_is_no_message_is_for_the_other_side_to_refuse() {
    let mut session = serving(Offer::ALL, method::RUN);
    for body in ["", "[]", "mstest-drain.mark", r#"{"id": 1, "params": {"changes": "mstest-drain.mark"}}"#] {
        passes_to_host(&mut session, &Frame::new(body));
        passes_to_client(&mut session, &Frame::new(body));
    }
}
