//! Histories that differ only in an order that nothing forces have one snapshot.

use super::literal::Literal;
use crate::judge::judge;

const STOPPED: &str = "ready; > run A; start-hook ran reports; consumer Slot1 started; > stop A";
const CONSUMED: &str = "consumer Slot1 passed; consumer Slot2 ran; consumer-disposal ran";

fn summary(ending: &str) -> String {
    let judged = judge(Literal::new(&format!("{STOPPED}; {ending}")).history());
    let verdicts = judged.clauses.iter().map(|it| format!("{} {}: {}", it.verdict, it.id, it.reason));
    verdicts.chain(judged.transcript.clone()).map(|line| line + "\n").collect()
}

#[test]
fn a_consumer_races_with_a_host_that_leaves_by_itself() {
    assert_eq!(summary("closed"), summary(&format!("{CONSUMED}; closed")));
    assert!(summary("closed").contains("also ran: start-hook\n"));
}

#[test]
fn a_consumer_does_not_race_with_a_response() {
    assert!(summary("< answer A; closed").contains("consumer (outlived the response)"));
    assert!(summary(&format!("{CONSUMED}; < answer A; closed")).contains("consumer ×2, consumer-disposal"));
}

#[test]
fn an_exit_races_with_the_last_bytes_that_the_host_wrote() {
    assert_eq!(summary("exited; invalid host; closed"), summary("invalid host; closed; exited"));
    assert!(summary("exited; invalid host; closed").contains("fail frame.well-formed"));
}
