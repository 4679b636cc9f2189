//! However the harness ends, no host and no child of a host is left.

use std::io::{ErrorKind, Read};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Child;
use std::time::Duration;

use mtp_conformance::internals::{Case, Header, Plan, case};
use tokio_util::sync::CancellationToken;

use crate::host::{Mode, WITNESS};
use crate::support::{Sandbox, exits_with};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        after_success_or_failure,
        after_a_panic,
        #[cfg(unix)]
        after_an_interrupt,
        after_a_kill,
        a_bystander_is_left_alone
    ]
}

/// Each process of a host's family holds a connection to this for as long as it lives.
pub struct Witness(TcpListener);

/// A host and its two children.
pub struct Family([TcpStream; 3]);

impl Witness {
    pub fn new() -> Witness {
        Witness(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap())
    }

    pub fn port(&self) -> String {
        self.0.local_addr().unwrap().port().to_string()
    }

    /// Waits until all three have started.
    pub fn family(&self) -> Family {
        Family(std::array::from_fn(|_| self.0.accept().unwrap().0))
    }
}

impl Family {
    pub fn assert_gone(self) {
        for (number, mut process) in self.0.into_iter().enumerate() {
            process.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
            // Windows resets the connections of a killed process.
            let end = process.read(&mut [0]).map_err(|error| error.kind());
            assert!(matches!(end, Ok(0) | Err(ErrorKind::ConnectionReset)), "process {number} of the family is alive");
        }
    }
}

fn after_success_or_failure() {
    for (mode, code) in [(Mode::Ordinary, 0), (Mode::BadHeader, 1), (Mode::ExitsAtOnce, 2)] {
        let witness = Witness::new();
        exits_with(code, Sandbox::new().check(mode, &[]).env(WITNESS, witness.port()));
        witness.family().assert_gone();
    }
}

fn after_a_panic() {
    let (witness, plan) = (Witness::new(), Plan::with_timeout(Duration::from_secs(60)));
    let setup = plan.setup(Mode::Ordinary.launch().env(WITNESS, witness.port()));
    let panics = async |case: &Case<'_>| {
        let _host = case.launch().await?;
        std::panic::resume_unwind(Box::new("a bug in the harness"))
    };
    let files = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
    let play = || case::play(&setup, panics, Header::default(), (files.0, files.1, None), &CancellationToken::new());
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(play)).is_err());
    witness.family().assert_gone();
}

/// Ends a check in the middle, and returns its exit code.
fn ended(sandbox: &Sandbox, end: impl FnOnce(&mut Child)) -> Option<i32> {
    let witness = Witness::new();
    let mut harness = sandbox.check(Mode::StuckAtOnce, &[]).env(WITNESS, witness.port()).spawn().unwrap();
    let family = witness.family();
    end(&mut harness);
    let status = harness.wait_with_output().unwrap().status;
    family.assert_gone();
    status.code()
}

#[cfg(unix)]
fn after_an_interrupt() {
    use mtp_conformance::internals::CaseStatus;
    use mtp_conformance::process::Signal::*;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let sandbox = Sandbox::new();
        assert_eq!(ended(&sandbox, |harness| crate::support::send(signal, harness)), Some(130));
        assert_eq!(
            (sandbox.report(crate::checked::OUT).interrupted, sandbox.case().status),
            (true, CaseStatus::NotRun)
        );
    }
}

fn after_a_kill() {
    let sandbox = Sandbox::new();
    ended(&sandbox, |harness| harness.kill().unwrap());
    exits_with(0, &mut sandbox.check(Mode::Ordinary, &[]));
}

fn a_bystander_is_left_alone() {
    let (sandbox, witness) = (Sandbox::new(), Witness::new());
    let mut other = sandbox.check(Mode::StuckAtOnce, &["--out", "other"]).env(WITNESS, witness.port()).spawn().unwrap();
    let family = witness.family();
    ended(&sandbox, |harness| harness.kill().unwrap());
    exits_with(0, &mut sandbox.check(Mode::Ordinary, &[]));
    for mut process in &family.0 {
        process.set_nonblocking(true).unwrap();
        assert_eq!(process.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    }
    other.kill().and_then(|()| other.wait()).unwrap();
}
