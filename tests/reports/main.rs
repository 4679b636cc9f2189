//! The reports, from small literal `Report`s.

mod changes;
mod compare;
mod folder;
mod formats;
mod merge;
mod readiness;
mod sample;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
