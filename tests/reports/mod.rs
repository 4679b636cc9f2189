//! The reports, from small literal `Report`s.

mod changes;
mod compare;
mod folder;
mod formats;
mod merge;
mod readiness;
pub mod sample;
mod terminal;
