//! The reference host: a real process on a real socket that meets the whole contract, unless it is given a
//! fault. It shows that the contract can be met and that each check can fail. It never stands in for a real
//! host.

mod code;
mod execution;
mod fault;
mod server;

pub use fault::Fault;
pub use server::serve;

use crate::wire::proposed::Finality;

#[derive(Clone, Copy, Debug)]
pub struct Behaviour {
    pub empty: bool,
    pub finality: Finality,
    /// Whether it serves requests that overlap. If not, it refuses the later one.
    pub isolates_requests: bool,
    pub fault: Option<Fault>,
}
