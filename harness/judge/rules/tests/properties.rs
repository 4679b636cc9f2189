//! What is true of any history, however senseless.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::Literal;
use crate::contract::clause::{Class, Clause};
use crate::contract::verdict::{Ruling, Verdict};
use crate::history::History;
use crate::judge::rules::rule_on;

const HOST: &str = "< update # @:passed, < update # @:failed:final, < update # @:failed:2:superseded, < end #, \
    < answer #, < answer # stopped, < answer # completed unusable, < error # -32800, < error # -32603, < artifact #, \
    < error # -32010, test @ started, test @ ran, test @ threw, start-hook ran reports, end-hook ran, \
    class-init Serial ran, class-cleanup Serial threw, consumer @ started, consumer-disposal ran, \
    test-cleanup ran, test @ started; test @ working; test @ signalled; test @ cancelled";
const OTHERS: &str = "ask #; started #; > run # @, ask # bail; > run # everything, > run # as=A, > discover # @, \
    > stop #, ask-stop #, ask-cancel-wait #, wait-cancelled #, handled # @:failed, outcome # stopped, \
    outcome # aborted @:passed, > exit, expired signal, expired watch, switched 1, credited 1 @, << update # @:failed";

/// Steps from lists of them, where `#` is any request and `@` any test.
fn steps(lists: &[&'static str]) -> impl Strategy<Value = String> + use<> {
    let templates: Vec<&str> = lists.iter().flat_map(|list| list.split(", ")).collect();
    let step = (select(templates), select(&["A", "B", "C"]), select(&["Slot1", "Retried", "Rows", "Child"]));
    let step = step.prop_map(|(template, request, test)| template.replace('#', request).replace('@', test));
    prop::collection::vec(step, 0..30).prop_map(|steps| steps.join("; "))
}

fn history() -> impl Strategy<Value = String> {
    let ready = select(&["ready", "ready drain explicit", "ready drain isolation", "ready unless-superseded"]);
    (ready, steps(&[HOST, OTHERS])).prop_map(|(ready, steps)| format!("{ready}; discovered; {steps}"))
}

fn rulings(text: &str) -> Vec<Ruling> {
    rule_on(&Literal::new(text).history())
}

fn of_the_host(rulings: Vec<Ruling>) -> Vec<(Clause, Verdict)> {
    let binding = rulings.into_iter().filter(|it| matches!(it.id.class(), Class::Shipped | Class::Proposed));
    binding.map(|it| (it.id, it.verdict)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn each_clause_is_ruled_on_and_each_failure_has_evidence(text in history()) {
        let (events, rulings) = (Literal::new(&text).events.len() as u64, rulings(&text));
        prop_assert!(rulings.iter().map(|ruling| ruling.id).eq(Clause::all()));
        for ruling in rulings {
            prop_assert_eq!(ruling.verdict == Verdict::Fail, !ruling.events.is_empty(), "{:?}", ruling);
            prop_assert_eq!(ruling.verdict == Verdict::Pass, ruling.reason.is_empty());
            prop_assert!(ruling.events.is_sorted() && ruling.events.iter().all(|at| (1..=events).contains(at)));
        }
    }

    #[test]
    fn names_and_clocks_change_no_verdict(text in history(), us: u32) {
        let mut renamed = Literal::new(&text);
        renamed.header["target"] = "mstest@4.5.3".into();
        renamed.header["client"] = "official".into();
        renamed.events.iter_mut().for_each(|event| event["us"] = us.into());
        prop_assert_eq!(rule_on(&renamed.history()), rulings(&text));
    }

    #[test]
    fn an_intervention_exempts_what_follows_and_nothing_before(text in history(), after in steps(&[HOST])) {
        let judged_until = format!("{text}; intervened kill; {after}; closed; killed");
        prop_assert_eq!(of_the_host(rulings(&judged_until)), of_the_host(rulings(&text)));
    }

    #[test]
    fn a_history_that_ends_early_passes_nothing(text in history(), cut: prop::sample::Index) {
        let literal = Literal::new(&text);
        let events: String = literal.events.iter().map(|event| format!("{event}\n")).collect();
        let bytes = [format!("{}\n", literal.header).as_bytes(), &events.as_bytes()[..cut.index(events.len())]].concat();
        let rulings = rule_on(&History::read(&bytes[..]).unwrap());
        prop_assert!(rulings.iter().all(|ruling| ruling.verdict < Verdict::Pass));
    }
}
