//! Users' projects, one for each file in `sources`. They are built once, by a `check` of their folder.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use crate::support::{Sandbox, assert_has, exits_with};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/tests/apps/sources");
/// The SDK's own framework.
pub const NET: &str = "net$(BundledNETCoreAppTargetFrameworkVersion)";

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("users cafés");
    let project = project(&format!("<TargetFramework>{NET}</TargetFramework>"));
    write_if_changed(&folder.join("Directory.Build.props"), source("Directory.Build.props"));
    names().for_each(|name| {
        write_if_changed(&folder.join(format!("{name}/{name}.csproj")), &project);
        write_if_changed(&folder.join(format!("{name}/Tests.cs")), source(&format!("{name}.cs")));
    });
    let sandbox = Sandbox::new();
    // Even so, the discovery shows that one app has duplicate UIDs.
    let printed = exits_with(1, check(&sandbox, &folder).args(["--filter", "no such test"]));
    names().for_each(|name| assert_has(&printed, &format!("Checking {name} (")));
    folder
});

fn names() -> impl Iterator<Item = &'static str> {
    SOURCES.files().filter_map(|file| file.path().to_str()?.strip_suffix(".cs"))
}

pub fn source(name: &str) -> &'static str {
    SOURCES.get_file(name).unwrap().contents_utf8().unwrap()
}

pub fn project(properties: &str) -> String {
    format!(r#"<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>{properties}</PropertyGroup></Project>"#)
}

fn write_if_changed(file: &Path, text: &str) {
    if fs::read_to_string(file).ok().as_deref() != Some(text) {
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, text)).unwrap();
    }
}

pub fn dll(name: &str) -> PathBuf {
    FOLDER.join(format!("artifacts/bin/{name}/debug/{name}.dll"))
}

pub fn executable(name: &str) -> PathBuf {
    dll(name).with_file_name(format!("{name}{EXE_SUFFIX}"))
}

/// A `check` that restores from the feed that targets use.
pub fn check(sandbox: &Sandbox, app: impl AsRef<Path>) -> Command {
    let mut command = sandbox.harness("check");
    sandbox.restore_from_the_feed(&mut command);
    command.env("NUGET_PACKAGES", Path::new(env!("CARGO_TARGET_TMPDIR")).join("users-packages"));
    command.env("TUNIT_DISABLE_GITHUB_REPORTER", "true").arg(app.as_ref());
    command
}
