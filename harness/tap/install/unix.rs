//! On Linux and macOS, an installed tap is a shell script.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// How the script starts, and is known again.
const HEAD: &str = "#!/bin/sh\n# A tap. To remove it: mtp-conformance tap --uninstall THIS_FILE\n";

/// Writes, to `draft`, a program that gives `harness` these arguments and then its own.
pub(super) fn write_tap(
    draft: &Path,
    (app, _): (&Path, &Path),
    harness: &Path,
    arguments: &[OsString],
) -> io::Result<()> {
    let words = [harness.as_os_str()].into_iter().chain(arguments.iter().map(OsString::as_os_str));
    let command = shlex::bytes::try_join(words.map(|word| word.as_encoded_bytes())).map_err(io::Error::other)?;
    fs::write(draft, [HEAD.as_bytes(), b"exec ", &command, b" \"$@\"\n"].concat())?;
    fs::set_permissions(draft, fs::metadata(app)?.permissions())
}

pub(super) fn is_tap(file: &Path) -> io::Result<bool> {
    let mut start = vec![];
    File::open(file)?.take(HEAD.len() as u64).read_to_end(&mut start)?;
    Ok(start == HEAD.as_bytes())
}

/// The further files of a tap.
pub(super) fn companions(_app: &Path, _real: &Path) -> [PathBuf; 0] {
    []
}

/// This process's arguments, with its name first.
pub fn own_arguments() -> Vec<OsString> {
    std::env::args_os().collect()
}
