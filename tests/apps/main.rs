//! The tests that start this program again: as a host in one of the modes of `host/`, as a client, or to build an app.
//! They cover `check`, `tap`, hostile hosts, orphans and builds.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod builds;
mod check;
mod checked;
mod client;
mod frameworks;
mod fuzz;
mod host;
mod hostile;
mod orphans;
mod projects;
mod tap;
mod tap_client;
mod warmth;

use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    host::serve_if_asked();
    client::serve_if_asked();
    #[cfg(target_os = "linux")]
    builds::serve_if_asked();
    let mut arguments = Arguments::from_args();
    // Most of these tests only wait.
    arguments.test_threads.get_or_insert_with(mtp_conformance::internals::default_jobs);
    let files = [
        #[cfg(target_os = "linux")]
        builds::trials,
        frameworks::trials,
        hostile::trials,
        check::trials,
        warmth::trials,
        tap::trials,
        tap_client::trials,
        orphans::trials,
        fuzz::trials,
    ];
    libtest_mimic::run(&arguments, files.iter().flat_map(|trials| trials()).collect()).exit_code()
}
