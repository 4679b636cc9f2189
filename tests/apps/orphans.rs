//! However the harness ends, no host and no child of a host is left.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::Duration;

use mtp_conformance::internals::{Case, CaseStatus, Header, Plan, case};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio_util::sync::CancellationToken;

use crate::checked::OUT;
use crate::host::{Mode, WITNESS};
use crate::support::{Sandbox, exits_with};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![after_success_or_failure, after_a_panic, after_an_interrupt, after_sigkill, a_bystander_is_left_alone]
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
            assert_eq!(process.read(&mut [0]).ok(), Some(0), "process {number} of the family is alive");
        }
    }
}

pub fn send(signal: Signal, child: &Child) {
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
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

fn signalled(sandbox: &Sandbox, signal: Signal) -> std::process::ExitStatus {
    let witness = Witness::new();
    let harness = sandbox.check(Mode::StuckAtOnce, &[]).env(WITNESS, witness.port()).spawn().unwrap();
    let family = witness.family();
    send(signal, &harness);
    let status = harness.wait_with_output().unwrap().status;
    family.assert_gone();
    status
}

fn after_an_interrupt() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let sandbox = Sandbox::new();
        assert_eq!(signalled(&sandbox, signal).code(), Some(130));
        assert_eq!((sandbox.report(OUT).interrupted, sandbox.case().status), (true, CaseStatus::NotRun));
    }
}

fn after_sigkill() {
    let sandbox = Sandbox::new();
    assert_eq!(signalled(&sandbox, Signal::SIGKILL).signal(), Some(9));
    exits_with(0, &mut sandbox.check(Mode::Ordinary, &[]));
}

fn a_bystander_is_left_alone() {
    let (sandbox, witness) = (Sandbox::new(), Witness::new());
    let other = sandbox.check(Mode::StuckAtOnce, &["--out", "other"]).env(WITNESS, witness.port()).spawn().unwrap();
    let family = witness.family();
    signalled(&sandbox, Signal::SIGKILL);
    signalled(&sandbox, Signal::SIGINT);
    for mut process in &family.0 {
        process.set_nonblocking(true).unwrap();
        assert_eq!(process.read(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    }
    send(Signal::SIGTERM, &other);
    assert_eq!(other.wait_with_output().unwrap().status.code(), Some(130));
}
