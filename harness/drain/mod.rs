//! The drain relay: a prototype that gives an unmodified MSTest host the contract, together with the C#
//! in `adapter/`. The adapter stops the tests, and the relay speaks the proposed protocol for it.

mod adapter;
mod marks;
mod session;

use std::cell::RefCell;

use self::adapter::{Adapter, AdapterListener};
use self::session::{Output, RelayState};
use crate::client::LaunchError;
use crate::process::{Exit, Launch};
use crate::relay::Proxy;
use crate::relay::{Action, Traffic, pump};
use crate::wire::{Frame, FrameWriter, Stream};

/// Starts a host for the client that its arguments name, and stands between the two until it has exited.
/// `no_adapter` is called if the host has none; it is then relayed as it is.
pub async fn serve(host: Launch, no_adapter: impl FnOnce()) -> Result<Exit, LaunchError> {
    let rendezvous = AdapterListener::open().await?;
    let proxy = Proxy::spawn(host.env(adapter::VARIABLE, rendezvous.address())).await?;
    let relayed = async {
        match rendezvous.during(proxy.connect()).await {
            (Ok((host, client)), adapter) => {
                if adapter.is_none() {
                    no_adapter();
                }
                // If that was a controller, the real host connects next.
                let behind_a_controller = async {
                    if let (Ok((host, client)), adapter) = rendezvous.during(proxy.connect()).await {
                        relay(host, client, adapter).await;
                    }
                };
                tokio::join!(relay(host, client, adapter), behind_a_controller);
                Ok(())
            }
            // The host has said why on its own streams, and its exit code is the answer.
            (Err(LaunchError::Exited(_)), _) => Ok(()),
            (Err(error), _) => Err(error),
        }
    };
    let (exit, ()) = tokio::try_join!(async { Ok(proxy.forward_signals(|_| ()).await?) }, relayed)?;
    Ok(exit)
}

/// Carries the connection until the host has closed it, and the client has been sent all of it.
async fn relay(host: Stream, client: Stream, adapter: Option<Adapter>) {
    let session = RefCell::new(RelayState::new(adapter.is_some()));
    let (to_host, to_client) = (FrameWriter::new(host.write), FrameWriter::new(client.write));
    let (to_adapter, mut runs) = adapter.map(Adapter::split).unzip();
    let send = |output| match output {
        Output::Host(frame) => to_host.send(&frame),
        Output::Client(frame) => to_client.send(&frame),
        Output::Adapter(order) => to_adapter.iter().for_each(|adapter| adapter.send_bytes(order.line())),
    };
    let see = |traffic: Traffic<'_>, step: fn(&mut RelayState, &Frame) -> Vec<Output>| {
        let Traffic::Frame(frame) = traffic else { return Action::Forward };
        step(&mut session.borrow_mut(), frame).into_iter().for_each(send);
        Action::Drop
    };
    let requests = pump(client.read, to_host.clone(), |traffic| see(traffic, RelayState::client_sent));
    let starts = async {
        while let Some(runs) = &mut runs
            && runs.next().await
        {
            send(Output::Adapter(session.borrow_mut().run_starts()));
        }
    };
    let responses = async {
        pump(host.read, to_client.clone(), |traffic| see(traffic, RelayState::host_sent)).await;
        to_client.ended().await;
    };
    tokio::select! {
        () = responses => {}
        _ = async { tokio::join!(requests, starts, std::future::pending::<()>()) } => {}
    }
}
