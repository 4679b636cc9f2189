//! The layers that know nothing of rules or scenarios. They are a crate of their own, so that an edit of a rule, a
//! scenario or a snapshot does not compile them again. Only `mtp-conformance` should depend on it.

#[warn(missing_docs)]
pub mod client;
#[warn(missing_docs)]
pub mod process;
#[warn(missing_docs)]
pub mod wire;

cfg_select! {
    feature = "harness" => {
        pub mod case;
        pub mod contract;
        pub mod history;
        pub mod parallel;
        pub mod reference;
        pub mod relay;
        pub mod report;
        pub mod targets;
        pub mod text;
    }
    _ => {}
}
