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

/// How the reference host behaves.
#[derive(Clone, Copy, Debug)]
pub struct Behaviour {
    /// Whether it has no tests.
    pub empty: bool,
    /// Which of the two representations of finality it uses.
    pub finality: Finality,
    /// The one way in which it breaks the contract.
    pub fault: Option<Fault>,
}
