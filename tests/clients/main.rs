//! Clients other than the built-in one: a driver that is named by its command, `MtpDrain.Client`, and the official
//! client's lifecycle.

mod command;
mod dotnet;
mod lifecycle;
#[path = "../support/mod.rs"]
mod support;
