//! Histories that differ only in an order that nothing forces have one transcript.

use super::literal::Literal;

const STOPPED: &str = "ready; > run A; start-hook ran reports; consumer Slot1 started; > stop A";
const CONSUMED: &str = "consumer Slot1 passed; consumer Slot2 ran; consumer-disposal ran";

fn told(ending: &str) -> String {
    crate::transcript::of(&Literal::new(&format!("{STOPPED}; {ending}")).history()).join("\n")
}

#[test]
fn a_consumer_races_with_a_host_that_leaves_by_itself() {
    assert_eq!(told("closed"), told(&format!("{CONSUMED}; closed")));
    assert!(told("closed").contains("also ran: start-hook\n"));
}

#[test]
fn a_consumer_does_not_race_with_a_response() {
    assert!(told("< answer A; closed").contains("consumer (outlived the response)"));
    assert!(told(&format!("{CONSUMED}; < answer A; closed")).contains("consumer ×2, consumer-disposal"));
}
