//! The cancel-and-drain contract for Microsoft Testing Platform hosts: a [`client`] library that meets it and, with the
//! default feature `harness`, the conformance harness.

#[warn(missing_docs)]
pub mod client;
#[warn(missing_docs)]
pub mod process;
#[warn(missing_docs)]
pub mod wire;

cfg_select! {
    feature = "harness" => {
        #[doc(hidden)]
        pub mod cli;
        #[doc(hidden)]
        pub mod internals;
        #[path = "../scenarios/mod.rs"]
        mod scenarios;
        mod case;
        mod check;
        mod contract;
        mod history;
        mod judge;
        mod reference;
        mod relay;
        mod report;
        mod selftest;
        mod suite;
        mod tap;
        mod targets;
        mod text;
    }
    _ => {}
}
