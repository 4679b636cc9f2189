//! Checks someone's own test app, which has no fixtures: only the wire is seen, and no test can be paused.

mod app;
mod comparison;
mod probes;
mod project;
mod selections;
mod steps;

use std::time::Duration;

use wildmatch::WildMatch;

pub use self::app::{App, AppSource, HOW_TO_ENABLE};
use self::steps::Checker;
use crate::case::{Case, Client, Result, Setup, Timeouts, Walk};
use crate::contract::clause::Clause;
use crate::history::{History, Uid};
use crate::process::Launch;

pub const SCENARIO: &str = "check";
/// The clauses that a check must exercise in order to pass.
pub const EXERCISES: &[Clause] = &[Clause::RunUidsUnique, Clause::ProcessExits];
pub const DEFAULT_MAX_MEMORY_MIB: u64 = 3072;

#[derive(Clone, Debug)]
pub struct Plan {
    /// With none, every test is run.
    pub filters: Vec<WildMatch>,
    /// How long the discovery or the first run may take. Later runs get twice as long.
    pub timeout: Duration,
    pub max_memory_mib: u64,
    /// Is told what the check is doing.
    pub progress: fn(&str),
}

impl Plan {
    /// A plan that runs every test, and shows no progress.
    pub fn with_timeout(timeout: Duration) -> Plan {
        Plan { filters: vec![], timeout, max_memory_mib: DEFAULT_MAX_MEMORY_MIB, progress: |_| {} }
    }

    /// What `--filter TEXT` stands for.
    pub fn filter(text: &str) -> WildMatch {
        WildMatch::new_case_insensitive(&format!("*{text}*"))
    }

    fn matches(&self, history: &History, test: Uid) -> bool {
        self.filters.iter().any(|glob| glob.matches(history.name_of(test)) || glob.matches(history.text_of(test)))
    }

    pub fn setup(&self, app: Launch) -> Setup {
        let timeouts = Timeouts { patience: Timeouts::DOTNET.patience.max(self.timeout / 4), ..Timeouts::DOTNET };
        Setup {
            empty: app.clone(),
            app,
            has_fixtures: false,
            client: Client::Builtin,
            timeouts,
            walk: Walk::default(),
            diagnosis: Default::default(),
            memory_limit: Some(self.max_memory_mib),
        }
    }

    /// Runs each test three times: on a fresh host, on that host again, and by its UID on a new one. No run of a host
    /// without drain is ever stopped, since nothing could decide where the stop lands.
    pub async fn play(&self, case: &Case<'_>) -> Result {
        let checker = Checker { plan: self, case };
        let Some(first) = checker.discover_and_compare().await? else { return Ok(()) };
        let Some(host) = checker.select_in_groups(&first).await? else { return Ok(()) };
        checker.probe(host, &first.ran).await?;
        checker.explain_differences(&first).await
    }
}
