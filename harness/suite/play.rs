//! A target and a client, and the running and judging of one case on them.

use std::path::Path;
use std::time::Instant;

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::SuiteError;
use crate::case::{self, Case, Client, Diagnosis, Setup, Timeouts, Walk};
use crate::contract::clause::Clause;
use crate::contract::messages::SentMessage;
use crate::contract::verdict::Judgement;
use crate::history::{Header, History};
use crate::judge::judge;
use crate::report::{self, BUILTIN, CaseReport, CaseStatus, OutDir};
use crate::scenarios::Scenario;
use crate::targets::Built;

#[derive(Clone, Debug)]
pub struct TargetAndClient {
    pub target: String,
    pub client: String,
    /// The command that runs the subject again, without `--scenario`.
    pub rerun: String,
}

/// How cases are played on a target's fixture host.
pub fn setup_for(built: &Built, client: Client, walk: Walk) -> Setup {
    let is_native = built.provenance.sdk.is_none() && matches!(client, Client::Builtin);
    let timeouts = if is_native { Timeouts::NATIVE } else { Timeouts::DOTNET };
    Setup {
        app: built.app.clone(),
        empty: built.empty.clone(),
        has_fixtures: true,
        client,
        timeouts,
        walk,
        diagnosis: Diagnosis::default(),
        memory_limit: None,
    }
}

impl TargetAndClient {
    pub fn not_run(&self, scenario: &str) -> CaseReport {
        CaseReport {
            target: self.target.clone(),
            client: self.client.clone(),
            platform: vec![],
            scenario: scenario.to_owned(),
            status: CaseStatus::NotRun,
            problems: vec![],
            changes: vec![],
            snapshot: None,
            log: None,
            snapshot_diff: None,
            history: None,
            rerun: format!("{} --scenario {scenario}", self.rerun),
            duration_ms: 0,
            judgement: Judgement::default(),
        }
    }

    /// Runs a scenario, saves its history and its log, and judges the saved file. The caller decides
    /// whether the case passes. A case that was interrupted has no verdicts.
    pub fn play(
        &self,
        setup: &Setup,
        scenario: &Scenario,
        place: (&OutDir, u32),
        interrupt: &CancellationToken,
    ) -> Result<CaseReport, SuiteError> {
        let script = async |case: &Case<'_>| scenario.play(case).await;
        self.play_script(setup, (&scenario.name, scenario.exercises, script), place, interrupt)
    }

    /// Like [`TargetAndClient::play`], for a scenario that is not one of the suite's: its name, its clauses and its steps.
    pub fn play_script(
        &self,
        setup: &Setup,
        (name, exercises, scenario): (&str, &[Clause], impl AsyncFnOnce(&Case<'_>) -> case::Result),
        (out, repeat): (&OutDir, u32),
        interrupt: &CancellationToken,
    ) -> Result<CaseReport, SuiteError> {
        let client = if self.client == BUILTIN { String::new() } else { format!("+{}", self.client) };
        let repeat = if repeat == 1 { String::new() } else { format!(".{repeat}") };
        let stem = format!("{}{client}/{name}{repeat}", self.target);
        let history = format!("{stem}.jsonl");
        let diagnostic_log = setup.diagnosis.keeps_log.then(|| out.create(format!("{stem}.diag"))).transpose()?;
        let files = (out.create(&history)?, out.create(format!("{stem}.log"))?, diagnostic_log);
        let header = Header {
            target: self.target.clone(),
            client: self.client.clone(),
            scenario: name.to_owned(),
            exercises: exercises.to_vec(),
            ..Header::default()
        };
        let (began, path) = (Instant::now(), out.path().join(&history));
        let played = case::play(setup, scenario, header, files, interrupt);
        let mut case = CaseReport { history: Some(history), log: Some(format!("{stem}.log")), ..self.not_run(name) };
        if played.map_err(|cause| report::ReportError::writing(&path, cause))? {
            case.judgement = judge(load(&path)?);
            if setup.diagnosis.keeps_log {
                case.judgement.messages.iter_mut().flatten().for_each(without_the_logs_path);
            }
            case.duration_ms = began.elapsed().as_millis() as u64;
        }
        Ok(case)
    }
}

pub fn load(path: &Path) -> Result<History, SuiteError> {
    History::load(path).map_err(|cause| SuiteError::History { path: path.to_owned(), cause })
}

/// MTP tells its client where its diagnostic log is. When we have asked for that log, this is no change in the host.
fn without_the_logs_path(message: &mut SentMessage) {
    if let Some(Value::String(text)) = message.members.get_mut("params/message") {
        text.truncate(text.find(" The log file path is '").unwrap_or(text.len()));
    }
}
