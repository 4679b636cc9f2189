//! The scenarios. Each only drives, and names the clauses that it exists to exercise. Every rule then
//! judges every history.

use std::pin::Pin;
use std::sync::LazyLock;

use crate::case::{Case, Result};
use crate::contract::clause::Clause;

/// Lists a file's variants. Each is an async function, with a doc comment that `list` and `explain` print, and the
/// clauses that it must exercise.
macro_rules! variants {
    ($($(#[doc = $line:literal])+ $variant:ident: [$($clause:ident),*],)*) => {
        pub(super) const VARIANTS: &[super::Variant] = &[$((
            stringify!($variant),
            concat!($($line),+),
            &[$(crate::contract::clause::Clause::$clause),*],
            |case| Box::pin($variant(case)),
        ),)*];
    };
}

mod consumer;
mod cooperative_cleanup;
mod host_settings;
mod invalid_input;
mod noncooperative_abort;
mod normal_completion;
mod older_server;
mod protocol;
mod random_walk;
mod real_clients;
mod repeated_runs;
mod stop_after_final_failure;
mod stop_racing_completion;
mod stop_sweep;
mod stray_updates;
mod superseded_retry;
mod transport_failure;
mod wait_cancellation;
mod zero_results;

/// The variant whose course depends on a seed.
pub const RANDOM_WALK: &str = "repeated-runs/random-walk";

type Play = for<'a> fn(&'a Case<'a>) -> Pin<Box<dyn Future<Output = Result> + 'a>>;
type Variant = (&'static str, &'static str, &'static [Clause], Play);

/// One variant of a scenario.
#[derive(Debug)]
pub struct Scenario {
    /// `NAME/VARIANT`.
    pub name: String,
    /// What it does, in a sentence or two.
    pub description: &'static str,
    /// The clauses that it exists to exercise.
    pub exercises: &'static [Clause],
    play: Play,
}

impl Scenario {
    /// The `NAME` of `NAME/VARIANT`.
    pub fn group(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    /// Drives it.
    pub async fn play(&self, case: &Case<'_>) -> Result {
        (self.play)(case).await
    }

    /// Whether it may sit out a whole deadline, or takes many steps.
    pub fn may_take_long(&self) -> bool {
        let deadlines = [Clause::ProcessExits, Clause::FrameByteLength, Clause::FrameWellFormed];
        let long =
            ["repeated-runs/", "protocol/invalid-", "real-clients/slow-", "real-clients/stop-at-", "real-clients/big-"];
        long.iter().any(|start| self.name.starts_with(start))
            || self.exercises.iter().any(|clause| deadlines.contains(clause))
    }
}

/// Every variant: the proposal's twelve scenarios in its order, then the other groups.
pub fn all() -> &'static [Scenario] {
    static ALL: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
        let groups = [
            ("normal-completion", normal_completion::VARIANTS),
            ("stop-after-final-failure", stop_after_final_failure::VARIANTS),
            ("stop-racing-completion", stop_racing_completion::VARIANTS),
            ("cooperative-cleanup", cooperative_cleanup::VARIANTS),
            ("noncooperative-abort", noncooperative_abort::VARIANTS),
            ("wait-cancellation", wait_cancellation::VARIANTS),
            ("transport-failure", transport_failure::VARIANTS),
            ("zero-results", zero_results::VARIANTS),
            ("superseded-retry", superseded_retry::VARIANTS),
            ("stray-updates", stray_updates::VARIANTS),
            ("repeated-runs", repeated_runs::VARIANTS),
            ("repeated-runs", random_walk::VARIANTS),
            ("older-server", older_server::VARIANTS),
            ("protocol", protocol::VARIANTS),
            ("protocol", invalid_input::VARIANTS),
            ("real-clients", real_clients::VARIANTS),
            ("real-clients", host_settings::VARIANTS),
            ("real-clients", stop_sweep::VARIANTS),
            ("consumer", consumer::VARIANTS),
        ];
        let scenario = |group: &str, &(variant, description, exercises, play): &Variant| Scenario {
            name: format!("{group}/{}", variant.replace('_', "-")),
            description: description.trim(),
            exercises,
            play,
        };
        groups.iter().flat_map(|(group, variants)| variants.iter().map(|variant| scenario(group, variant))).collect()
    });
    &ALL
}
