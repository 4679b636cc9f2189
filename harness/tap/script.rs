//! Puts a script in place of a test app's executable, for clients that start a path and take no command line.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

/// How the script starts, and is known again.
const HEAD: &str = "#!/bin/sh\n# A tap. To remove it: mtp-conformance tap --uninstall THIS_FILE\n";

/// Renames the app's executable, and writes a script there that starts it under `harness`. Returns the
/// script's path. Doing this again changes only `out`.
pub fn install(app: &Path, harness: &Path, out: &Path) -> io::Result<PathBuf> {
    let (app, real) = places(app)?;
    let permissions = fs::metadata(&app).ok().filter(fs::Metadata::is_file).map(|it| it.permissions());
    let permissions = permissions.filter(|it| it.mode() & 0o111 != 0).ok_or_else(|| {
        let app = app.display();
        io::Error::other(format!("{app} is no executable; build the test project with its apphost, and name its dll"))
    })?;
    let out = path::absolute(out)?;
    let word = |text: &'static str| OsStr::new(text);
    let words =
        [harness.as_ref(), word("tap"), word("--pass-through"), word("--out"), out.as_ref(), word("--"), real.as_ref()];
    let command = shlex::bytes::try_join(words.map(OsStr::as_bytes)).map_err(io::Error::other)?;

    let mut script = tempfile::NamedTempFile::new_in(app.with_file_name(""))?;
    script.write_all(&[HEAD.as_bytes(), b"exec ", &command, b" \"$@\"\n"].concat())?;
    script.as_file().set_permissions(permissions)?;
    if !is_tap(&app)? {
        // If a build has replaced an earlier tap, this replaces the executable that that one left.
        fs::rename(&app, &real)?;
    }
    script.into_temp_path().persist(&app)?;
    Ok(app)
}

/// Puts the executable back, and returns its path. If a build or a clean has removed the tap, the executable that the
/// tap had kept is out of date, and is deleted.
pub fn uninstall(app: &Path) -> io::Result<PathBuf> {
    let (app, real) = places(app)?;
    if app.exists() && is_tap(&app)? {
        fs::rename(real, &app)?;
    } else if real.exists() {
        fs::remove_file(real)?;
    } else {
        return Err(io::Error::other("it is not tapped"));
    }
    Ok(app)
}

pub fn untapped_name(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(UNTAPPED).unwrap_or(&name).to_owned()
}

const UNTAPPED: &str = ".untapped";

/// Where the executable belongs, and where it is kept meanwhile: an apphost looks for its dll in its own folder.
fn places(app: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let mut app = path::absolute(app)?;
    if app.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("dll")) {
        app.set_extension("");
    }
    let mut real = app.clone().into_os_string();
    real.push(UNTAPPED);
    Ok((app, real.into()))
}

fn is_tap(file: &Path) -> io::Result<bool> {
    let mut start = vec![];
    File::open(file)?.take(HEAD.len() as u64).read_to_end(&mut start)?;
    Ok(start == HEAD.as_bytes())
}
