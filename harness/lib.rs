//! The cancel-and-drain contract for Microsoft Testing Platform hosts: a [`client`] library that meets it and, with the
//! default feature `harness`, the conformance harness.

#[doc(inline)]
pub use mtp_conformance_base::{client, process, wire};

// `cargo mutants` does not look inside a macro.
#[cfg(feature = "harness")]
mod judge;

cfg_select! {
    feature = "harness" => {
        use mtp_conformance_base::{case, contract, history, parallel, reference, relay, report, targets, text};

        #[doc(hidden)]
        pub mod cli;
        #[doc(hidden)]
        pub mod internals;
        #[path = "../scenarios/mod.rs"]
        mod scenarios;
        mod check;
        mod selftest;
        mod suite;
        mod tap;
    }
    _ => {}
}
