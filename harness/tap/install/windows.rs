//! On Windows, an installed tap is a copy of this program, with its arguments in a file beside it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Writes, to `draft`, a program that gives `harness` these arguments and then its own.
pub(super) fn write_tap(
    draft: &Path,
    (app, real): (&Path, &Path),
    harness: &Path,
    arguments: &[OsString],
) -> io::Result<()> {
    let [settings, config] = companions(app, real);
    // A tap that is running cannot be replaced, and must then keep its settings.
    if is_tap(app)? {
        fs::File::options().append(true).open(app)?;
    }
    // Under Wine, the length that a copy returns is 0.
    fs::copy(harness, draft)?;
    fs::write(settings, serde_json::to_vec(&(fs::metadata(draft)?.len(), arguments))?)?;
    // .NET Framework looks for an app's settings under the name of its executable.
    let own_config = app.with_added_extension("config");
    if own_config.exists() {
        fs::copy(own_config, config)?;
    }
    Ok(())
}

pub(super) fn is_tap(file: &Path) -> io::Result<bool> {
    Ok(arguments_of(file).is_some())
}

/// The further files of a tap.
pub(super) fn companions(app: &Path, real: &Path) -> [PathBuf; 2] {
    [app.with_added_extension("tap"), real.with_added_extension("config")]
}

/// This process's arguments, with its name first, and then those of the tap that it is installed as.
pub fn own_arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = env::args_os().collect();
    arguments.splice(1..1, env::current_exe().ok().and_then(|program| arguments_of(&program)).unwrap_or_default());
    arguments
}

/// The settings have the tap's length, which shows whether a build has replaced it.
fn arguments_of(tap: &Path) -> Option<Vec<OsString>> {
    let settings = fs::read(tap.with_added_extension("tap")).ok()?;
    let (length, arguments): (u64, _) = serde_json::from_slice(&settings).ok()?;
    (fs::metadata(tap).ok()?.len() == length).then_some(arguments)
}
