//! MTP's JSON-RPC protocol: frames, messages and the sockets that carry them.

pub mod encode;
mod frame;
mod message;
pub mod proposed;
mod socket;
mod writer;

pub use frame::{Frame, FrameError, FrameReader, MAX_BODY_BYTES, MAX_HEADER_BYTES};
pub use message::{
    Attachment, Call, Change, Message, Node, NodeType, Reply, RequestId, Response, RpcError, RunId, RunParams,
    Selected, State, UpdateParams, code, method,
};
pub use socket::{Listener, Stream, client_is_local, client_port, with_client_port};
pub use writer::{FrameWriter, Pause};
