//! The record of one case: how it is written, and the compact index that it is read into.

mod body;
mod describe;
mod event;
mod facts;
mod index;
mod index_client;
mod index_wire;
mod load;
mod messages;
mod mistakes;
mod recorder;
mod view;

pub use body::JsonBody;
pub use event::{Classification, Comparison, Event, Header, Intervention, Origin, Side, Step, Wait};
pub use facts::{
    CallOutcome, CodeSpan, History, Method, RecordedCall, RecordedHost, RecordedResponse, RecordedResult, Uid,
};
pub use load::{LoadError, MAX_LINE_BYTES};
pub use recorder::Recorder;
pub use view::RecordedRun;
