//! Clients other than the built-in one: a driver that is named by its command, `MtpDrain.Client`, and the official
//! client's lifecycle.

// These use a Unix shell or `/proc`. On every system, the scenarios test the two C# clients.
#[cfg(unix)]
mod command;
#[cfg(target_os = "linux")]
mod dotnet;
#[cfg(target_os = "linux")]
mod lifecycle;
