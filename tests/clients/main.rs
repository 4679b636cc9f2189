//! Clients other than the built-in one: a driver that is named by its command, and the official client's lifecycle.

mod command;
mod lifecycle;
#[path = "../support/mod.rs"]
mod support;
