//! What is masked, and that everything else shows.

use serde_json::{Value, json};

use super::*;
use crate::contract::messages::{MessageChange, changes};

const RUN_ID: &str = "c3eb5893-6567-4d83-85e2-4532e5a20491";

fn update(nodes: &[Value]) -> Value {
    let changes: Vec<Value> = nodes.iter().map(|node| json!({ "node": node, "parent": null })).collect();
    json!({ "method": "testing/testUpdates/tests", "params": { "runId": RUN_ID, "changes": changes } })
}

fn node(uid: &str, state: &str) -> Value {
    json!({ "uid": uid, "display-name": uid, "location.file": "/a b/Tests.cs", "execution-state": state })
}

/// A discovery and a run of two tests.
fn conversation() -> Vec<Value> {
    let mut failed = node("Slot2", "failed");
    failed["error.message"] = "Slot2 threw".into();
    failed["time.duration-ms"] = 12.5.into();
    vec![
        update(&[node("Slot1", "discovered"), node("Slot2", "discovered")]),
        json!({ "method": "client/log", "params": { "level": "Trace", "message": "Starting test session." } }),
        update(&[node("Slot1", "passed"), failed]),
        json!({ "id": 3, "result": { "attachments": [] } }),
    ]
}

fn collected(messages: Vec<Value>) -> Vec<SentMessage> {
    let mut collector = Collector::default();
    collector.received(1, &json!({ "id": 3, "method": "testing/runTests", "params": { "runId": RUN_ID } }));
    messages.into_iter().for_each(|message| collector.sent(1, message, 1000.0));
    collector.finish()
}

/// The JSON pointer of every member and item under a value.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(name, value)| (format!("{at}/{name}"), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (format!("{at}/{index}"), item)).collect(),
        _ => vec![],
    };
    children.into_iter().flat_map(|(at, child)| [vec![at.clone()], pointers(child, &at)].concat()).collect()
}

#[test]
fn a_change_of_any_members_value_type_name_or_presence_shows() {
    let (original, expected) = (Value::from(conversation()), collected(conversation()));
    for pointer in pointers(&original, "") {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        let mut variants = vec![];
        for other in [json!("other"), json!(-1), json!([1]), json!({ "a": 1 })] {
            variants.push(original.clone());
            *variants.last_mut().unwrap().pointer_mut(&pointer).unwrap() = other;
        }
        let mut edited = original.clone();
        if let Some(value) = edited.pointer_mut(parent).unwrap().as_object_mut().and_then(|it| it.remove(name)) {
            variants.push(edited.clone());
            edited.pointer_mut(parent).unwrap()[format!("{name}x")] = value;
            variants.push(edited);
        }
        for variant in variants {
            let actual = collected(variant.as_array().unwrap().clone());
            assert_ne!(changes(&expected, &actual), [], "{pointer} in {variant}");
        }
    }
}

#[test]
fn a_renamed_member_is_shown_before_and_after() {
    let renamed = Value::from(conversation()).to_string().replace("error.message", "error.massage");
    let changes = changes(&collected(conversation()), &collected(serde_json::from_str(&renamed).unwrap()));
    assert_eq!(
        changes.iter().map(MessageChange::diff).collect::<String>(),
        "@@ test failed @@\n-\"error.message\": \"<its name> threw\"\n+\"error.massage\": \"<its name> threw\"\n"
    );
}

#[test]
fn a_renamed_member_that_loses_its_mask_is_one_change() {
    let timed = |member: &str| {
        let results = [("Slot1", 1.5), ("Slot2", 2.5)].map(|(uid, duration)| {
            let mut passed = node(uid, "passed");
            passed[member] = duration.into();
            passed
        });
        collected(vec![conversation().remove(0), update(&results)])
    };
    let changes = changes(&timed("time.duration-ms"), &timed("time.duration"));
    assert_eq!(Vec::from_iter(changes.iter().map(|it| &it.members)), [&["time.duration", "time.duration-ms"]]);
}

#[test]
fn batching_and_a_quick_tests_progress_do_not_show_but_a_repeat_does() {
    let (whole, mut split) = (conversation(), conversation());
    let nodes = [0, 1].map(|index| whole[2]["params"]["changes"][index]["node"].clone());
    split.splice(2..3, [update(&[node("Slot1", "in-progress")]), update(&nodes[..1]), update(&nodes[1..])]);
    assert_eq!(collected(split.clone()), collected(whole.clone()));
    split.insert(1, whole[1].clone());
    assert_eq!(changes(&collected(whole), &collected(split))[0].after, ["sent 2 times"]);
}

#[test]
fn a_stop_counts_the_progress_of_a_running_test_and_not_of_one_whose_result_is_held_up() {
    let in_progress_at_a_stop = |uid| {
        let mut collector = Collector::default();
        collector.received(1, &json!({ "id": 3, "method": "testing/runTests", "params": { "runId": RUN_ID } }));
        collector.sent(1, update(&[node(uid, "in-progress")]), 1000.0);
        collector.test_reached(1, Test::Slot1, Phase::Started);
        collector.test_reached(1, Test::Slot1, Phase::Ended);
        collector.test_reached(1, Test::Slot2, Phase::Started);
        collector.received(1, &json!({ "method": "$/cancelRequest", "params": { "id": 3 } }));
        collector.finish().iter().filter(|message| message.kind == "test in-progress").count()
    };
    assert_eq!(["Slot1", "Slot2"].map(in_progress_at_a_stop), [0, 1]);
}

#[test]
fn the_progress_of_a_later_row_does_not_show_but_that_of_a_finished_test_does() {
    let stopped_after = |test, states: &[&str]| {
        let mut collector = Collector::default();
        collector.received(1, &json!({ "id": 3, "method": "testing/runTests", "params": { "runId": RUN_ID } }));
        states.iter().for_each(|state| collector.sent(1, update(&[node(test, state)]), 1000.0));
        collector.received(1, &json!({ "method": "$/cancelRequest", "params": { "id": 3 } }));
        collector.finish()
    };
    assert_eq!(stopped_after("Rows", &["passed", "in-progress"]), stopped_after("Rows", &["passed"]));
    assert_ne!(stopped_after("Rows", &["in-progress"]), stopped_after("Rows", &[]));
    assert_ne!(stopped_after("Slot1", &["passed", "in-progress"]), stopped_after("Slot1", &["passed"]));
}

#[test]
fn what_varies_is_masked_only_in_its_own_shape() {
    for (path, value, masked) in [
        ("uid", json!(RUN_ID), json!("<guid>")),
        ("uid", json!(RUN_ID.to_uppercase()), json!(RUN_ID.to_uppercase())),
        ("file", json!("/a café/b.c/Tests.cs"), json!("<folder>/Tests.cs")),
        ("file", json!(r"C:\Program Files (x86)\Tests.cs"), json!("<folder>/Tests.cs")),
        ("file", json!("Tests.cs"), json!("Tests.cs")),
        ("text", json!("for /a/b.dll (Workers: 2)"), json!("for <folder>/b.dll (Workers: 2)")),
        ("text", json!("/a/x.dll failed, see /a/log"), json!("<folder>/x.dll failed, see <folder>/log")),
        ("text", json!("one\r\ntwo"), json!("one\r\ntwo")),
        ("start", json!("2027-01-05T18:37:09.0648527+00:00"), json!("<time>")),
        ("start", json!("0001-01-01T00:00:00+00:00"), json!("0001-01-01T00:00:00+00:00")),
        ("version", json!("2.6.0-dev+abc"), json!("<version>")),
        ("result/protocolVersion", json!("1.0.0"), json!("1.0.0")),
        ("text", json!("host '127.0.0.1' port '34611'"), json!("host '127.0.0.1' port '<number>'")),
        ("time.duration-ms", json!(12), json!("<milliseconds>")),
        ("time.duration-ms", json!(120_000), json!(120_000)),
        ("time.duration-ms", json!("12"), json!("12")),
        (
            "stack",
            json!("   at Fixtures.A.B() in /x/A.cs:line 1\r\n   at C.D()"),
            json!("<stack trace through Fixtures.A.B>"),
        ),
        ("text", json!("x".repeat(500)), json!("<500 times x>")),
    ] {
        assert_eq!(mask::value(path, &value, 1000.0), masked);
    }
}

#[test]
fn no_name_passes_for_nesting_or_for_an_index() {
    for (one, other) in
        [(json!({ "a": ["x"] }), json!({ "a": { "[0]": "x" } })), (json!({ "a/b": 1 }), json!({ "a~1b": 1 }))]
    {
        assert_ne!(mask::flattened(one), mask::flattened(other));
    }
}
