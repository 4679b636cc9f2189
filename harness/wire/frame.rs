//! The framing: headers, a blank line, and a body of `Content-Length` bytes.

use std::io;

use bytes::{Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt};

/// The most that a frame's headers may take. Real hosts send under 100 bytes.
pub const MAX_HEADER_BYTES: usize = 4 << 10;
/// The longest body. A real host with 100,000 tests sends up to 16 MB.
pub const MAX_BODY_BYTES: usize = 128 << 20;
const READ_BYTES: usize = 64 << 10;
/// How much room is made for a body before it arrives. Most frames fit, and so are not copied as they grow.
const ADVANCE_BYTES: usize = 1 << 20;

/// One frame, exactly as it travels.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    bytes: Bytes,
    body_at: usize,
}

/// Why a stream has no further frame.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    /// The headers are not `Name: value` lines with one valid length.
    #[error("a frame's headers {0}")]
    Header(&'static str),
    /// The declared length is over the limit.
    #[error("a frame's length is over the limit of {} MiB", MAX_BODY_BYTES >> 20)]
    TooLong,
    /// The stream ended inside a frame.
    #[error("the connection ended inside a frame")]
    Truncated,
    /// The read failed between frames.
    #[error("the connection failed: {0}")]
    Io(#[from] io::Error),
}

impl Frame {
    /// Frames a body.
    pub fn new(body: impl AsRef<[u8]>) -> Frame {
        let body = body.as_ref();
        let headers = usual_headers(body.len());
        Frame { bytes: [headers.as_bytes(), body].concat().into(), body_at: headers.len() }
    }

    /// The body, which ought to be JSON.
    pub fn body(&self) -> &[u8] {
        &self.bytes[self.body_at..]
    }

    /// The headers, with `N` for the length, unless they are exactly those that [`Frame::new`] writes.
    pub fn unusual_headers(&self) -> Option<String> {
        let (headers, length) = (String::from_utf8_lossy(&self.bytes[..self.body_at]), self.body().len());
        (headers != usual_headers(length)).then(|| headers.replacen(&length.to_string(), "N", 1))
    }

    /// The whole frame, headers included.
    pub fn bytes(&self) -> Bytes {
        self.bytes.clone()
    }
}

fn usual_headers(length: usize) -> String {
    format!("Content-Length: {length}\r\nContent-Type: application/testingplatform\r\n\r\n")
}

/// Reads frames from a stream.
#[derive(Debug)]
pub struct FrameReader<R> {
    stream: R,
    buffer: BytesMut,
}

impl<R: AsyncRead + Unpin> FrameReader<R> {
    /// Starts at a frame's first byte.
    pub fn new(stream: R) -> FrameReader<R> {
        FrameReader { stream, buffer: BytesMut::new() }
    }

    /// The next frame, or `None` if the stream ends between frames. Cancelling this loses nothing.
    pub async fn next(&mut self) -> Result<Option<Frame>, FrameError> {
        loop {
            let mut missing = 0;
            if let Some((body_at, length)) = measure(&self.buffer)? {
                missing = (body_at + length).saturating_sub(self.buffer.len());
                if missing == 0 {
                    return Ok(Some(Frame { bytes: self.buffer.split_to(body_at + length).freeze(), body_at }));
                }
            }
            // A longer frame's buffer grows with what has arrived, so a declared length alone costs little memory.
            if self.buffer.capacity() - self.buffer.len() < missing.clamp(MAX_HEADER_BYTES, ADVANCE_BYTES) {
                self.buffer.reserve(missing.clamp(READ_BYTES, self.buffer.len().max(ADVANCE_BYTES)));
            }
            match self.stream.read_buf(&mut self.buffer).await {
                Ok(1..) => {}
                _ if !self.buffer.is_empty() => return Err(FrameError::Truncated),
                Ok(0) => return Ok(None),
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Gives up on framing: returns the bytes that were read and not used, and the stream.
    pub fn into_rest(self) -> (Bytes, R) {
        (self.buffer.freeze(), self.stream)
    }
}

/// Where the body starts and how long it is, once the headers are complete.
fn measure(buffer: &[u8]) -> Result<Option<(usize, usize)>, FrameError> {
    let window = &buffer[..buffer.len().min(MAX_HEADER_BYTES)];
    let mut length = None;
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', window) {
        let line = window[start..end].strip_suffix(b"\r").ok_or(FrameError::Header("do not end in CRLF"))?;
        start = end + 1;
        if line.is_empty() {
            return Ok(Some((start, length.ok_or(FrameError::Header("have no Content-Length"))?)));
        }
        let header = str::from_utf8(line).ok().and_then(|line| line.split_once(':'));
        let (name, value) = header.ok_or(FrameError::Header("have a line that is not `Name: value`"))?;
        if name.eq_ignore_ascii_case("Content-Length") && length.replace(parse_length(value.trim())?).is_some() {
            return Err(FrameError::Header("have two lengths"));
        }
    }
    if window.len() == MAX_HEADER_BYTES { Err(FrameError::Header("are too long")) } else { Ok(None) }
}

fn parse_length(value: &str) -> Result<usize, FrameError> {
    if value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(FrameError::Header("have a length that is not a number"));
    }
    value.parse().ok().filter(|&length| length <= MAX_BODY_BYTES).ok_or(FrameError::TooLong)
}
