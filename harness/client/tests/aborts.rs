//! Runs that get no answer, and the end of a host.

use super::*;
use crate::client::{Abort, Refusal, Reuse, Status, Taint, WaitError};
use crate::process::{Exit, is_alive};

const KILLED: Exit = Exit::KILLED;

/// Why the run was aborted. It must have left the process gone.
async fn abort_of(run: &Run, process: &Process) -> Abort {
    let outcome = run.wait().await.unwrap();
    assert!(matches!(outcome.exit, Some(Ok(_))) && !is_alive(process.pid()), "{outcome:?}");
    assert_eq!(outcome.reuse, Reuse::No(Taint::Gone));
    let Status::Aborted(abort) = &outcome.status else { panic!("{outcome:?}") };
    abort.clone()
}

#[tokio::test]
async fn the_earliest_drain_deadline_aborts_and_keeps_partial_results() {
    let (host, mut peer) = connect().await;
    let run = start(&host, &mut peer, any_run()).await;
    peer.update(run.run_id(), json!([node("a", "passed")])).await;
    peer.barrier().await;
    [LONG, Duration::ZERO, LONG].into_iter().for_each(|drain| run.request_stop(drain));
    assert_eq!(abort_of(&run, &peer.process).await, Abort::DrainDeadline);
    assert_eq!(uids(&run.wait().await.unwrap()), ["a"]);
    assert_eq!(host.start(any_run()).unwrap_err(), Refusal::Tainted(Taint::Gone));
}

#[tokio::test]
async fn a_broken_stream_is_never_a_clean_stop() {
    for (bytes, expected) in [
        ("", "the host was lost: it closed the connection"),
        ("Content-Length: 9\r\n\r\n{", "the host was lost"),
        ("Content-Length: x\r\n\r\n", "the host broke the protocol"),
        ("Content-Length: 1\r\n\r\n{", "the host broke the protocol"),
    ] {
        let (host, mut peer) = connect().await;
        let run = start(&host, &mut peer, any_run()).await;
        run.request_stop(LONG);
        peer.writer.write_all(bytes.as_bytes()).await.unwrap();
        drop(peer.writer);
        let abort = abort_of(&run, &peer.process).await.to_string();
        assert!(abort.starts_with(expected), "{bytes:?}: {abort}");
    }
}

#[tokio::test]
async fn a_stop_that_cannot_be_written_aborts() {
    let (host, mut peer) = connect().await;
    let run = start(&host, &mut peer, any_run()).await;
    drop(peer.reader);
    run.request_stop(LONG);
    assert!(abort_of(&run, &peer.process).await.to_string().contains("a write failed"));
}

#[tokio::test]
async fn a_dead_host_is_heard_out_and_then_lost_though_its_socket_stays_open() {
    let (host, mut peer) = connect().await;
    let run = start(&host, &mut peer, any_run()).await;
    peer.process.group().kill_member(peer.process.pid());
    peer.process.exited().await;
    peer.barrier().await;
    assert_eq!(abort_of(&run, &peer.process).await, Abort::Transport(format!("it ended with {KILLED}")));
}

#[tokio::test]
async fn discarding_or_dropping_a_host_aborts_its_run() {
    let (host, mut peer) = connect().await;
    let run = start(&host, &mut peer, any_run()).await;
    assert_eq!(host.discard().await.unwrap(), KILLED);
    assert_eq!(abort_of(&run, &peer.process).await, Abort::Discarded);

    let (host, mut peer) = connect().await;
    let run = start(&host, &mut peer, any_run()).await;
    drop(host);
    assert_eq!(abort_of(&run, &peer.process).await, Abort::Discarded);
}

#[cfg(unix)]
#[tokio::test]
async fn a_host_that_hangs_up_is_killed_unless_it_was_exit_requested() {
    use crate::process::Signal;

    let (_host, peer) = connect().await;
    drop(peer.writer);
    assert_eq!(peer.process.exited().await, KILLED);

    let (host, mut peer) = connect().await;
    let leave = async {
        assert_eq!(peer.receive().await["method"], method::EXIT);
        assert_eq!(host.start(any_run()).unwrap_err(), Refusal::Tainted(Taint::Gone));
        drop(peer.writer);
        assert!(peer.reader.next().await.unwrap().is_none());
        peer.process.signal(Signal::SIGTERM);
    };
    assert_eq!(tokio::join!(host.exit(LONG), leave).0.unwrap(), Exit::Signal(Signal::SIGTERM as i32));
}

#[tokio::test]
async fn a_host_that_ignores_exit_is_killed() {
    let (host, _peer) = connect().await;
    assert_eq!(host.exit(Duration::ZERO).await.unwrap(), KILLED);
}

#[tokio::test]
async fn a_handler_that_panics_hangs_no_wait() {
    let (host, mut peer) = connect().await;
    let run = start(&host, &mut peer, any_run().on_update(|_, _| panic!("on purpose"))).await;
    peer.update(run.run_id(), json!([node("a", "passed")])).await;
    assert_eq!(run.wait().await.unwrap_err(), WaitError::ConnectionGone);
    assert_eq!(run.wait().await.unwrap_err(), WaitError::ConnectionGone);
    assert_eq!(host.start(any_run()).unwrap_err(), Refusal::Tainted(Taint::Gone));
    assert_eq!(host.discard().await.unwrap(), KILLED);
}
