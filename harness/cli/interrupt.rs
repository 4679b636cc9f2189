//! Turns Ctrl-C and its kin into an orderly end, so that a partial report is still written.

use std::sync::mpsc;
use std::{io, thread};

use crate::process::Signals;
use crate::suite::SuiteError;
use tokio_util::sync::CancellationToken;

/// A token that is cancelled when a user or the system asks this process to end.
pub(super) fn on_signals() -> Result<CancellationToken, SuiteError> {
    let (token, (ready, is_ready)) = (CancellationToken::new(), mpsc::channel());
    let cancels = token.clone();
    thread::spawn(move || {
        super::block_on(async {
            let mut interrupts = Signals::interrupts()?;
            let _ = ready.send(());
            interrupts.next().await;
            cancels.cancel();
            io::Result::Ok(())
        })
    });
    is_ready.recv().map_err(|_| SuiteError::Harness("cannot listen for signals".to_owned()))?;
    Ok(token)
}

/// Does blocking work, and gives up on it at an interrupt. What it has started dies with this process.
pub(super) fn unless_interrupted<T: Send + 'static>(
    interrupt: &CancellationToken,
    work: impl FnOnce() -> Result<T, SuiteError> + Send + 'static,
) -> Result<Option<T>, SuiteError> {
    let finished = super::block_on(interrupt.run_until_cancelled(async { tokio::task::spawn_blocking(work).await }))?;
    finished.map(|joined| joined.map_err(|error| SuiteError::Harness(error.to_string()))?).transpose()
}
