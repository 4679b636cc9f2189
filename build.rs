//! Rebuilds the crate when a file that it embeds is added or removed.

fn main() {
    let packages = ["packages/MtpDrain.Client/src", "packages/MtpDrain.MSTest/src"];
    for embedded in ["dotnet-targets", "fixtures", "scenarios/snapshots"].into_iter().chain(packages) {
        println!("cargo::rerun-if-changed={embedded}");
    }
}
