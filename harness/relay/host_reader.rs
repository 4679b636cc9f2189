//! The reading of a host's socket, below the level of frames.

use std::io;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};

use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};

/// How much of a frame is read before a stall. Only a long frame has this much. Reading more would make the system
/// grow the socket's buffer, until it could take the whole frame.
const STALL_BYTES: usize = 16 << 10;

/// Knows whether a host is in the middle of a frame, and can keep it there.
#[derive(Clone, Debug, Default)]
pub struct HostReader(Arc<Mutex<ReaderState>>);

#[derive(Debug, Default)]
struct ReaderState {
    unframed: usize,
    stalls: bool,
    stalled: Option<Waker>,
}

struct CountingReader<R>(R, HostReader);

impl HostReader {
    /// Stops reading in the next long frame, so that the host's write cannot end.
    pub fn stall_in_a_long_frame(&self) {
        self.state().stalls = true;
    }

    pub fn is_stalled(&self) -> bool {
        self.state().stalled.is_some()
    }

    pub fn resume(&self) {
        let mut state = self.state();
        state.stalls = false;
        state.stalled.take().into_iter().for_each(Waker::wake);
    }

    pub fn is_inside_a_frame(&self) -> bool {
        self.state().unframed > 0
    }

    pub(super) fn reader<R: AsyncRead + Unpin>(&self, socket: R) -> impl AsyncRead + Unpin + use<R> {
        CountingReader(socket, self.clone())
    }

    /// Notes that this many of the bytes that were read have made a frame.
    pub(super) fn framed(&self, bytes: usize) {
        self.state().unframed -= bytes;
    }

    fn state(&self) -> MutexGuard<'_, ReaderState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for CountingReader<R> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let CountingReader(socket, host_reader) = self.get_mut();
        let mut state = host_reader.state();
        let allowed = if state.stalls { STALL_BYTES.saturating_sub(state.unframed) } else { usize::MAX };
        if allowed == 0 {
            state.stalled = Some(context.waker().clone());
            return Poll::Pending;
        }
        let before = buffer.filled().len();
        ready!(pin!(socket.take(allowed as u64)).poll_read(context, buffer))?;
        state.unframed += buffer.filled().len() - before;
        Poll::Ready(Ok(()))
    }
}
