//! The connection of a controller: a process that starts the real host as its child, and only reports artifacts.

use tokio::sync::watch;
use tokio::time::timeout;

use super::connection::{LAST_WORDS, Reader, next_message};
use crate::wire::{Attachment, FrameWriter, Message};

/// What a controller has sent. Its connection stays open until it closes it.
#[derive(Debug)]
pub(super) struct Controller(watch::Receiver<Vec<Attachment>>);

impl Controller {
    pub(super) fn listen(mut reader: Reader, writer: FrameWriter) -> Controller {
        let (artifacts, received) = watch::channel(vec![]);
        tokio::spawn(async move {
            let _open = writer;
            while let Ok(message) = next_message(&mut reader).await {
                if let Message::Attachments(_, attachments) = message {
                    artifacts.send_modify(|all| all.extend(attachments));
                }
            }
        });
        Controller(received)
    }

    /// Resolves once all that a controller which has exited wrote has been read.
    pub(super) async fn finished(&self) {
        let _ = timeout(LAST_WORDS, self.0.clone().wait_for(|_| false)).await;
    }

    pub(super) fn artifacts(&self) -> Vec<Attachment> {
        self.0.borrow().clone()
    }
}
