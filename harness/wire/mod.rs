//! MTP's JSON-RPC protocol: frames, messages and the sockets that carry them.

mod controller;
pub mod encode;
mod frame;
mod message;
mod outlet;
pub mod proposed;
mod socket;

pub use frame::{Frame, FrameError, FrameReader, MAX_BODY_BYTES, MAX_HEADER_BYTES};
pub use message::{
    Attachment, Call, Change, Message, Node, NodeType, Reply, RequestId, Response, RpcError, RunId, RunParams,
    Selected, State, Update, code, method,
};
pub use outlet::{Outlet, Pause};
pub use socket::{Listener, Stream, client_is_local, client_port, with_client_port};
