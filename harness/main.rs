//! The `mtp-conformance` binary.

fn main() -> std::process::ExitCode {
    mtp_conformance::cli::main()
}
