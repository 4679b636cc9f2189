//! A connection that passes through the relay and is recorded.

use tokio::task::AbortHandle;

use super::event::{Event, Origin, Side};
use super::recorder::Recorder;
use crate::driver::protocol::HostId;
use crate::relay::{Action, Traffic, pump};
use crate::wire::{Outlet, Stream};

/// The harness's hold on a recorded connection.
#[derive(Debug)]
pub struct Link {
    /// Writes to the host.
    pub to_host: Outlet,
    /// Writes to the client.
    pub to_client: Outlet,
    /// Ending this stops reading what the client writes.
    pub from_client: AbortHandle,
}

impl Link {
    /// Joins a host to a client, and records both directions. A side that sends more than `budget` bytes is
    /// cut off, so that a flood cannot fill the disk.
    pub fn splice(recorder: &Recorder, id: HostId, host: Stream, client: Stream, budget: u64) -> Link {
        let (to_host, to_client) = (Outlet::new(host.write), Outlet::new(client.write));
        let record = |origin, to| {
            let (recorder, mut sent) = (recorder.clone(), 0);
            move |traffic: Traffic<'_>| {
                if let Traffic::Frame(frame) = traffic {
                    sent += frame.bytes().len() as u64;
                }
                if sent > budget {
                    let problem = format!("the frames passed the limit of {} MiB for one connection", budget >> 20);
                    recorder.record(id, origin, Event::Invalid { to, problem, bytes: String::new(), cut_short: false });
                    return Action::Cut;
                }
                recorder.traffic(id, origin, to, &traffic);
                Action::Forward
            }
        };
        tokio::spawn(pump(host.read, to_client.clone(), record(Origin::Host, Side::Client)));
        let from_client = tokio::spawn(pump(client.read, to_host.clone(), record(Origin::Client, Side::Host)));
        Link { to_host, to_client, from_client: from_client.abort_handle() }
    }
}
