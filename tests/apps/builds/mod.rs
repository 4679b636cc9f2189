//! What builds promise: exact packages, the order of feeds, isolation, and a cache that can be trusted.
//!
//! A build depends on its process's folder and environment, so each runs in a copy of this program.
//! Most build a small probe, which takes a fraction of a real host's time.
//! They watch the builds' processes through `/proc`, so they run only on Linux.

mod building;
mod feeds;
mod overlays;
mod promises;
mod surroundings;
mod versions;

pub use self::building::serve_if_asked;
pub use self::promises::trials;
