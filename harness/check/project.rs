//! Builds a user's project as `dotnet build` in its folder would: with their SDK, feeds and settings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;

use super::app::{HOW_TO_ENABLE, dotnet};
use crate::process::Group;
use crate::suite::Error;
use crate::targets;

const QUESTION: &str = "-getProperty:TargetFramework,TargetFrameworks,TargetPath,IsTestingPlatformApplication";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    properties: Properties,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Properties {
    target_framework: String,
    target_frameworks: String,
    target_path: PathBuf,
    is_testing_platform_application: String,
}

/// Returns the project's dll.
pub(super) fn build(project: &Path, framework: Option<&str>) -> Result<PathBuf, Error> {
    let declared = ask(project, &["msbuild"])?;
    let all =
        if declared.target_framework.is_empty() { &declared.target_frameworks } else { &declared.target_framework };
    let all: Vec<&str> = all.split(';').map(str::trim).filter(|it| !it.is_empty()).collect();
    let mut fitting = all.iter().filter(|it| framework.is_none_or(|named| it.eq_ignore_ascii_case(named.trim())));
    let (Some(framework), None) = (fitting.next(), fitting.next()) else {
        let (project, all) = (project.display(), all.join(", "));
        return Err(Error::Usage(format!("{project} has the target frameworks [{all}]: name one with --framework")));
    };
    let built = ask(project, &["build", "-target:Build", "--disable-build-servers", "--framework", framework])?;
    if !built.is_testing_platform_application.eq_ignore_ascii_case("true") {
        return Err(Error::Usage(format!("{} is no MTP app.\n{HOW_TO_ENABLE}", project.display())));
    }
    Ok(built.target_path)
}

/// Runs a command of the SDK, and returns the project's properties as it left them.
fn ask(project: &Path, arguments: &[&str]) -> Result<Properties, Error> {
    let failed = |error| Error::Harness(format!("cannot run `dotnet {}`: {error}", arguments[0]));
    let scratch = tempfile::Builder::new().prefix("mtp-conformance-").tempdir().map_err(failed)?;
    let (answer, log) = (scratch.path().join("answer.json"), scratch.path().join("log.txt"));
    // A pipe would stay open for as long as any process that the build leaves behind.
    let file = fs::File::create(&log).map_err(failed)?;
    let mut command = dotnet()?.command();
    command.args(arguments).arg(project).arg(QUESTION).arg(format!("-getResultOutputFile:\"{}\"", answer.display()));
    command.current_dir(project.with_file_name("")).env("DOTNET_NOLOGO", "1");
    command.stdin(Stdio::null()).stdout(file.try_clone().map_err(failed)?).stderr(file);
    let status = Group::new().and_then(|group| group.adopt(&mut command).status()).map_err(failed)?;

    let answer = fs::read(answer).ok().filter(|_| status.success());
    match answer.and_then(|json| serde_json::from_slice::<Answer>(&json).ok()) {
        Some(answer) => Ok(answer.properties),
        None => {
            let log = String::from_utf8_lossy(&fs::read(log).map_err(failed)?).into_owned();
            let details = targets::Failure::of(&log, &project.with_file_name(""), status.into()).details();
            Err(targets::Error::Build { name: project.display().to_string(), details }.into())
        }
    }
}
