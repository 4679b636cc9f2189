//! Puts a tap in place of a test app's executable, for clients that start a path and take no command line.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::env::consts::{EXE_EXTENSION, EXE_SUFFIX};
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::{fs, io};

pub use self::system::own_arguments;

const UNTAPPED: &str = ".untapped";

/// Renames the app's executable, and writes a program there that starts it under `harness`. Returns that program's
/// path. Doing this again changes only `out`.
pub fn install(app: &Path, harness: &Path, out: &Path) -> io::Result<PathBuf> {
    let (app, real) = places(app)?;
    if which::which(&app).is_err() {
        let app = app.display();
        return Err(io::Error::other(format!(
            "{app} is no executable; build the test project with its apphost, and name its dll"
        )));
    }
    let was_tapped = system::is_tap(&app)?;
    let mut arguments = Vec::from(["tap", "--pass-through", "--out"].map(OsString::from));
    arguments.extend([path::absolute(out)?.into(), "--".into(), real.clone().into()]);
    let draft = tempfile::NamedTempFile::new_in(app.with_file_name(""))?.into_temp_path();
    system::write_tap(&draft, (&app, &real), harness, &arguments)?;
    if !was_tapped {
        // If a build has replaced an earlier tap, this replaces the executable that that one left.
        fs::rename(&app, &real)?;
    }
    draft.persist(&app)?;
    Ok(app)
}

/// Puts the executable back, and returns its path. If a build or a clean has removed the tap, the executable that the
/// tap had kept is out of date, and is deleted.
pub fn uninstall(app: &Path) -> io::Result<PathBuf> {
    let (app, real) = places(app)?;
    if app.exists() && system::is_tap(&app)? {
        fs::rename(&real, &app)?;
    } else if real.exists() {
        fs::remove_file(&real)?;
    } else {
        return Err(io::Error::other("it is not tapped"));
    }
    system::companions(&app, &real).iter().filter(|file| file.exists()).try_for_each(fs::remove_file).map(|()| app)
}

pub fn untapped_name(program: &Path) -> String {
    program.file_name().unwrap_or_default().to_string_lossy().replace(UNTAPPED, "")
}

/// Where the executable belongs, and where it is kept meanwhile: an apphost looks for its dll in its own folder.
fn places(app: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let mut app = path::absolute(app)?;
    if app.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("dll")) {
        app.set_extension(EXE_EXTENSION);
    }
    let mut real = if cfg!(windows) { app.with_extension("") } else { app.clone() }.into_os_string();
    real.extend([UNTAPPED, EXE_SUFFIX].map(OsString::from));
    Ok((app, real.into()))
}
