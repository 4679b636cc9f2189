//! `check` tells a flaky test from one that depends on state left behind.

use mtp_conformance::internals::YesOrNo::*;

use crate::host::{FAILS_ON, Mode};
use crate::support::{Sandbox, assert_has, exits_with};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        a_flaky_test_is_named_and_fails_nothing,
        a_result_that_stays_changed_is_put_down_to_state_outside_the_process,
        state_that_another_test_leaves_is_found,
        a_hang_on_a_warm_host_is_found
    ]
}

fn a_flaky_test_is_named_and_fails_nothing() {
    // The first three executions are the fresh, the warm and the selected one. Each later pair is on a new host.
    let nearly_like_state = format!("010{}", "01".repeat(7));
    for pattern in ["01", "1001", &nearly_like_state] {
        let sandbox = Sandbox::new();
        let variable = format!("{} {pattern}", sandbox.path("count").display());
        let printed = exits_with(0, sandbox.check(Mode::Flaky, &[]).env(FAILS_ON, variable));
        assert_has(&printed, "These tests are flaky");
        assert_has(&printed, "- Tést 3: ");
        assert_eq!(sandbox.answers(), [Yes, Yes, No]);
    }
}

fn a_result_that_stays_changed_is_put_down_to_state_outside_the_process() {
    let sandbox = Sandbox::new();
    let variable = format!("{} 0{}", sandbox.path("count").display(), "1".repeat(99));
    assert_has(exits_with(0, sandbox.check(Mode::Flaky, &[]).env(FAILS_ON, variable)), "They may leave state");
}

fn state_that_another_test_leaves_is_found() {
    let sandbox = Sandbox::new();
    let printed = exits_with(1, &mut sandbox.check(Mode::LeavesState, &[]));
    assert_has(printed, "static field:\n       - Tést 3: passed on a fresh host, failed on a warm one\n  3.");
    assert_eq!(sandbox.answers(), [Yes, No, No]);
}

fn a_hang_on_a_warm_host_is_found() {
    let printed = exits_with(1, &mut Sandbox::new().check(Mode::HangsWhenWarm, &["--filter", "3", "--timeout", "3"]));
    assert_has(printed, "- Tést 3: passed on a fresh host, no result within --timeout on a warm one");
}
