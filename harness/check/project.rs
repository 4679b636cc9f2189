//! Builds a user's projects or solution as `dotnet build` in their folder would: with their SDK, feeds and settings.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use quick_xml::escape::escape;

use super::app::{HOW_TO_ENABLE, dotnet};
use crate::process::{self, Finished, Launch};
use crate::suite::SuiteError;
use crate::targets;

/// Each project imports this, so that one build also lists the test apps of every target framework.
const LIST_APPS: &str = "list-apps.targets";

/// A test app that a project builds.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Output {
    pub file: PathBuf,
    pub framework: String,
}

/// Builds one solution or some projects, and returns their test apps.
pub(super) fn build(files: &[PathBuf]) -> Result<Vec<Output>, SuiteError> {
    let failed = |error: io::Error| SuiteError::Harness(format!("cannot run `dotnet build`: {error}"));
    // The nearest folder that has them all decides which `global.json` applies.
    let has_them_all = |folder: &&Path| files.iter().all(|file| file.starts_with(folder));
    let folder = files[0].ancestors().skip(1).find(has_them_all).unwrap_or(Path::new("."));
    let name = if let [only] = files { only } else { folder }.display().to_string();

    let scratch = tempfile::Builder::new().prefix("mtp-conformance-").tempdir().map_err(failed)?;
    let built = run(&dotnet()?, files, folder, scratch.path()).map_err(failed)?;
    if let Some(failure) = targets::Failure::of(&built, folder) {
        return Err(targets::TargetError::Build { name, details: failure.details() }.into());
    }
    let mut listed = listed_in(scratch.path()).map_err(failed)?;
    // A test project that was only built as another's reference was not asked for.
    if listed.iter().any(|(project, _)| files.contains(project)) {
        listed.retain(|(project, _)| files.contains(project));
    }
    let mut outputs: Vec<_> = listed.into_iter().map(|(_, output)| output).collect();
    outputs.sort();
    outputs.dedup();
    if outputs.is_empty() {
        return Err(SuiteError::Usage(format!("{name} builds no MTP app.\n{HOW_TO_ENABLE}")));
    }
    Ok(outputs)
}

fn run(dotnet: &Launch, files: &[PathBuf], folder: &Path, scratch: &Path) -> io::Result<Finished> {
    fs::write(scratch.join("all.proj"), traversal(files))?;
    fs::write(scratch.join(LIST_APPS), include_str!("list-apps.targets"))?;
    // MSBuild compiles a project again if any of its imports is newer than its output.
    File::options().write(true).open(scratch.join(LIST_APPS))?.set_modified(SystemTime::UNIX_EPOCH)?;
    let mut command = dotnet.command();
    command.args(["build", "--disable-build-servers", "-terminalLogger:off"]).arg(scratch.join("all.proj"));
    command.current_dir(folder).env("DOTNET_NOLOGO", "1");
    process::run(command)
}

/// A project that restores and builds the others.
fn traversal(files: &[PathBuf]) -> String {
    let item =
        |file: &PathBuf| format!(r#"<Projects Include="{}" />"#, escape(msbuild_escaped(&file.to_string_lossy())));
    let items: String = files.iter().map(item).collect();
    format!(
        r#"<Project DefaultTargets="Build">
  <ItemGroup>{items}</ItemGroup>
  <Target Name="Restore"><MSBuild Projects="@(Projects)" Targets="Restore" /></Target>
  <Target Name="Build">
    <MSBuild Projects="@(Projects)" Targets="Build" BuildInParallel="true"
             Properties="CustomAfterMicrosoftCommonTargets=$(MSBuildThisFileDirectory){LIST_APPS}" />
  </Target>
</Project>"#
    )
}

fn msbuild_escaped(text: &str) -> String {
    text.chars().map(|it| if "%$@';?*".contains(it) { format!("%{:02X}", it as u32) } else { it.to_string() }).collect()
}

/// Each app that the build listed, with its project.
fn listed_in(scratch: &Path) -> io::Result<Vec<(PathBuf, Output)>> {
    let mut listed = vec![];
    for file in fs::read_dir(scratch)?.flatten().map(|entry| entry.path()) {
        if file.extension().is_some_and(|it| it == "app")
            && let [project, framework, app] = fs::read_to_string(file)?.lines().collect::<Vec<_>>()[..]
        {
            listed.push((project.into(), Output { file: app.into(), framework: framework.to_owned() }));
        }
    }
    Ok(listed)
}
