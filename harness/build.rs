//! Rebuilds the crate when a file that it embeds is added or removed.

fn main() {
    for embedded in ["dotnet-targets", "fixtures", "packages/MtpDrain.Client/src", "packages/MtpDrain.MSTest/src"] {
        println!("cargo::rerun-if-changed=../{embedded}");
    }
}
