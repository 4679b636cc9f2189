//! Builds a user's project as `dotnet build` in its folder would: with their SDK, feeds and settings.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use tempfile::tempfile;

use super::app::{HOW_TO_ENABLE, dotnet};
use crate::process::Group;
use crate::suite::SuiteError;
use crate::targets;

const QUESTION: &str = "-getProperty:TargetFramework,TargetFrameworks,TargetPath,IsTestingPlatformApplication";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MsBuildOutput {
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
pub(super) fn build(project: &Path, framework: Option<&str>) -> Result<PathBuf, SuiteError> {
    let declared = ask(project, &["msbuild"])?;
    let all =
        if declared.target_framework.is_empty() { &declared.target_frameworks } else { &declared.target_framework };
    let all: Vec<&str> = all.split(';').map(str::trim).filter(|it| !it.is_empty()).collect();
    let mut fitting = all.iter().filter(|it| framework.is_none_or(|named| it.eq_ignore_ascii_case(named.trim())));
    let (Some(framework), None) = (fitting.next(), fitting.next()) else {
        let (project, all) = (project.display(), all.join(", "));
        return Err(SuiteError::Usage(format!(
            "{project} has the target frameworks [{all}]: name one with --framework"
        )));
    };
    let built = ask(project, &["build", "-target:Build", "--disable-build-servers", "--framework", framework])?;
    if !built.is_testing_platform_application.eq_ignore_ascii_case("true") {
        return Err(SuiteError::Usage(format!("{} is no MTP app.\n{HOW_TO_ENABLE}", project.display())));
    }
    Ok(built.target_path)
}

/// Runs a command of the SDK, and returns the project's properties as it left them.
fn ask(project: &Path, arguments: &[&str]) -> Result<Properties, SuiteError> {
    let failed = |error| SuiteError::Harness(format!("cannot run `dotnet {}`: {error}", arguments[0]));
    let (mut command, folder) = (dotnet()?.command(), project.with_file_name(""));
    command.args(arguments).arg(project).arg(QUESTION).current_dir(&folder).env("DOTNET_NOLOGO", "1");
    // A pipe would stay open for as long as any process that the build leaves behind.
    let mut run = || -> io::Result<_> {
        let (output, errors) = (tempfile()?, tempfile()?);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        let status = Group::new()?.adopt(&mut command).status()?;
        Ok((status, text_of(output)?, text_of(errors)?))
    };
    let (status, output, errors) = run().map_err(failed)?;
    // The SDK may print a notice of its own first.
    let json = output.find('{').filter(|_| status.success()).map(|start| &output[start..]);
    let answer = json.and_then(|json| serde_json::from_str::<MsBuildOutput>(json).ok());
    answer.map(|answer| answer.properties).ok_or_else(|| {
        let details = targets::Failure::of(&(errors + &output), &folder, status.into()).details();
        targets::TargetError::Build { name: project.display().to_string(), details }.into()
    })
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = vec![];
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy_owned(bytes))
}
