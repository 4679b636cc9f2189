//! What builds promise: exact packages, the order of feeds, isolation, and a cache that can be trusted.
//!
//! A build depends on its process's folder and environment, so each runs in a copy of this program.
//! Most build a small probe, which takes a fraction of a real host's time.
//! They watch the builds' processes through `/proc`, so they run only on Linux.

cfg_select! {
    target_os = "linux" => {
        #[macro_use]
        #[path = "../support/mod.rs"]
        mod support;

        mod building;
        mod feeds;
        mod overlays;
        mod promises;
        mod surroundings;
        mod versions;

        use promises::main;
    }
    _ => {
        fn main() {}
    }
}
