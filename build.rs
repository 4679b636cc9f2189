//! Rebuilds the crate when a snapshot, which it embeds, is added or removed.

fn main() {
    println!("cargo::rerun-if-changed=scenarios/snapshots");
}
