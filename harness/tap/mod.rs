//! Records an unmodified client that talks to an unmodified host, by standing in for the host's command.

pub mod hook;
pub mod install;

use std::time::Duration;

use crate::client::LaunchError;
use crate::contract::driver::HostId;
use crate::history::{Event, Intervention, Origin, Recorder};
use crate::process::{self, Exit, Launch};
use crate::relay::Proxy;
use crate::relay::{ByteLimit, MAX_CONNECTION_BYTES, RecordedConnection};

const HOST: HostId = 1;
/// How long a client may take to read what the host wrote before it exited.
const DELIVERY: Duration = Duration::from_secs(10);

/// Starts the host, and relays and records until it has exited and its client has all that it wrote. If
/// the client takes another process for the host, the host is killed when that process ends.
pub async fn record(launch: Launch, recorder: &Recorder, stands_for: Option<u32>) -> Result<Exit, LaunchError> {
    let proxy = Proxy::spawn(launch).await?;
    recorder.record(HOST, Origin::Host, Event::Launched(proxy.process.pid()));
    let passing = || _ = recorder.record(HOST, Origin::Client, Event::Intervened(Intervention::Kill));
    if let Some(pid) = stands_for {
        let (host, recorder) = (proxy.process.clone(), recorder.clone());
        tokio::spawn(async move {
            process::gone(pid).await;
            recorder.record(HOST, Origin::Client, Event::Intervened(Intervention::Kill));
            host.kill_tree().await
        });
    }
    let (exit, link) = tokio::join!(proxy.forward_signals(passing), relay(&proxy, recorder));
    recorder.record(HOST, Origin::Host, Event::Exited(exit));
    // A child of the host may keep its connection open.
    let _ = proxy.process.kill_tree().await;
    if let Some(link) = link {
        let _ = tokio::time::timeout(DELIVERY, link.to_client.ended()).await;
    }
    Ok(exit)
}

/// Returns when the host has exited, or cannot be joined to the client.
async fn relay(proxy: &Proxy, recorder: &Recorder) -> Option<RecordedConnection> {
    let lose = |reason: String| _ = recorder.record(HOST, Origin::Harness, Event::Lost(reason));
    let (host, client) = match proxy.connect().await {
        Ok(streams) => streams,
        Err(LaunchError::Exited(_)) => return None,
        Err(error) => {
            lose(format!(
                "the tap could not reach the client: {}",
                std::error::Error::source(&error).unwrap_or(&error)
            ));
            return None;
        }
    };
    recorder.record(HOST, Origin::Host, Event::Connected);
    let splice = |host, client| {
        RecordedConnection::splice(recorder, HOST, host, client, ByteLimit::RecordUpTo(MAX_CONNECTION_BYTES))
    };
    let mut link = splice(host, client);
    // A controller's child connects next.
    loop {
        let host = tokio::select! {
            biased;
            host = link.next_connection(recorder, HOST, proxy.listener()) => host,
            _ = proxy.process.exited() => None,
        };
        let Some(host) = host else { break };
        let Ok(client) = proxy.connect_to_client().await else { break };
        recorder.record(HOST, Origin::Host, Event::Connected);
        link = splice(host, client);
    }
    Some(link)
}
