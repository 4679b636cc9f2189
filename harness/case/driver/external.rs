//! Carries commands to a client in another process, and its reports back, as JSON Lines.

use std::fs::File;
use std::io;
use std::process::Stdio;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use super::builtin::Reporter;
use crate::contract::driver::{About, Command, DriverReport};
use crate::history::MAX_LINE_BYTES;
use crate::process::{self, Launch, Process};

/// Starts a driver. `lose` is called when it exits, or prints something that is not a report.
pub fn start(
    launch: &Launch,
    log: Arc<File>,
    commands: mpsc::UnboundedReceiver<About<Command>>,
    report: Reporter,
    lose: impl FnOnce(String) + Send + 'static,
) -> io::Result<Process> {
    let mut command = launch.command();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (process, (Some(stdin), Some(stdout), Some(stderr))) = Process::spawn(command)? else {
        return Err(io::Error::other("the driver's streams are not piped"));
    };
    tokio::spawn(process::drain(stderr, Some(log)));
    tokio::spawn(write_lines(commands, stdin));
    tokio::spawn(async move {
        lose(match read_lines(stdout, |line: About<DriverReport>| report(line.host, line.body)).await {
            Ok(()) => "the client's driver closed its output; see the case's log".to_owned(),
            Err(error) => format!("the client's driver printed a line that is no report: {error}"),
        });
    });
    Ok(process)
}

/// Writes each item as a line, until there are no more.
pub async fn write_lines<T: Serialize>(
    mut items: mpsc::UnboundedReceiver<T>,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    while let Some(item) = items.recv().await {
        output.write_all(format!("{}\n", serde_json::to_string(&item)?).as_bytes()).await?;
        output.flush().await?;
    }
    Ok(())
}

/// Reads an item from each line that is not blank, until the input ends.
pub async fn read_lines<T: DeserializeOwned>(input: impl AsyncRead + Unpin, mut take: impl FnMut(T)) -> io::Result<()> {
    let (mut input, mut line) = (BufReader::new(input), String::new());
    while (&mut input).take(MAX_LINE_BYTES as u64).read_line(&mut line).await? > 0 {
        match line.trim_start_matches('\u{feff}').trim() {
            "" => {}
            json => take(serde_json::from_str(json)?),
        }
        line.clear();
    }
    Ok(())
}
