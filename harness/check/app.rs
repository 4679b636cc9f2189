//! From the path that a user names to the commands that start their test apps.

use std::collections::BTreeSet;
use std::env::consts::EXE_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::project::{self, Output};
use crate::process::Launch;
use crate::suite::SuiteError;
use crate::targets;

pub const HOW_TO_ENABLE: &str = "\
If the project does not use Microsoft Testing Platform yet, give it <OutputType>Exe</OutputType> and:
  MSTest 3.2 or later           <EnableMSTestRunner>true</EnableMSTestRunner>
  NUnit3TestAdapter 5 or later  <EnableNUnitRunner>true</EnableNUnitRunner>
  xunit.v3                      <UseMicrosoftTestingPlatformRunner>true</UseMicrosoftTestingPlatformRunner>
TUnit needs nothing more.";

/// Folders that hold no project of the user's own.
const SKIPPED_FOLDERS: [&str; 3] = ["bin", "obj", "node_modules"];

/// What a user has named.
#[derive(Clone, Debug)]
pub enum AppSource {
    /// Projects, or a solution.
    ToBuild(Vec<PathBuf>),
    /// A dll or an executable.
    Built(PathBuf),
}

#[derive(Clone, Debug)]
pub struct App {
    /// No two apps of a check have the same.
    pub name: String,
    /// Its dll or its executable.
    pub file: PathBuf,
    pub framework: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Solution,
    Project,
    Assembly,
    Executable,
}

impl AppSource {
    pub fn find(typed: &Path) -> Result<AppSource, SuiteError> {
        let unusable = |why: &str| {
            SuiteError::Usage(format!(
                "cannot check {}: {why}; name a solution, a test project, a folder of them, a dll or an executable",
                typed.display()
            ))
        };
        let failed = |error: std::io::Error| unusable(&error.to_string());
        let path = std::path::absolute(typed).map_err(failed)?;
        if fs::metadata(&path).map_err(failed)?.is_dir() {
            let projects = to_build_in(&path);
            return if projects.is_empty() {
                Err(unusable("it has no project"))
            } else {
                Ok(AppSource::ToBuild(projects))
            };
        }
        match form_of(&path).ok_or_else(|| unusable("it is none of those, or may not be executed"))? {
            Form::Solution | Form::Project => Ok(AppSource::ToBuild(vec![path])),
            Form::Assembly | Form::Executable => Ok(AppSource::Built(path)),
        }
    }

    /// Builds what needs it, and returns the test apps, of one target framework if that is given.
    pub fn apps(&self, framework: Option<&str>) -> Result<Vec<App>, SuiteError> {
        match self {
            AppSource::ToBuild(files) => Ok(named(&of_framework(project::build(files)?, framework)?)),
            AppSource::Built(_) if framework.is_some() => {
                Err(SuiteError::Usage("--framework is for a project: a built app has only one".to_owned()))
            }
            AppSource::Built(file) => Ok(vec![App { name: name_of(file), file: file.clone(), framework: None }]),
        }
    }
}

/// The folder's own solution or project if it has exactly one, and otherwise every project in it and below it.
fn to_build_in(folder: &Path) -> Vec<PathBuf> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        entry.depth() == 0 || !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&name.as_str())
    };
    let all = |form, depth| -> Vec<PathBuf> {
        let entries = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().filter_entry(is_searched);
        entries.flatten().map(DirEntry::into_path).filter(|file| form_of(file) == Some(form)).collect()
    };
    let own = [all(Form::Project, 1), all(Form::Solution, 1)].into_iter().find(|files| files.len() == 1);
    own.unwrap_or_else(|| all(Form::Project, usize::MAX))
}

fn of_framework(mut outputs: Vec<Output>, framework: Option<&str>) -> Result<Vec<Output>, SuiteError> {
    let Some(wanted) = framework else { return Ok(outputs) };
    let all: BTreeSet<_> = outputs.iter().map(|output| output.framework.clone()).collect();
    outputs.retain(|output| output.framework.eq_ignore_ascii_case(wanted.trim()));
    if outputs.is_empty() {
        let all = Vec::from_iter(all).join(", ");
        return Err(SuiteError::Usage(format!(
            "the test apps have the target frameworks [{all}]: name one with --framework"
        )));
    }
    Ok(outputs)
}

/// Tells apart apps of one name by their frameworks, and then by a number.
fn named(outputs: &[Output]) -> Vec<App> {
    let mut apps: Vec<App> = vec![];
    for Output { file, framework } in outputs {
        let has_namesake =
            outputs.iter().any(|other| name_of(&other.file) == name_of(file) && other.framework != *framework);
        let stem = if has_namesake { format!("{}@{framework}", name_of(file)) } else { name_of(file) };
        let mut numbered = (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}.{number}") });
        let name =
            numbered.find(|name| apps.iter().all(|app| !app.name.eq_ignore_ascii_case(name))).unwrap_or(stem.clone());
        apps.push(App { name, file: file.clone(), framework: Some(framework.clone()) });
    }
    apps
}

fn name_of(file: &Path) -> String {
    let has_extension =
        file.extension().is_some_and(|it| it.eq_ignore_ascii_case("dll") || it.eq_ignore_ascii_case("exe"));
    if has_extension { file.file_stem() } else { file.file_name() }.unwrap_or_default().to_string_lossy().into_owned()
}

impl App {
    /// The command that starts it in its own folder, as the official client does.
    pub fn launch(&self) -> Result<Launch, SuiteError> {
        let file = &self.file;
        let launch = match file.with_extension(EXE_EXTENSION) {
            _ if file.extension().is_some_and(|it| it.eq_ignore_ascii_case("exe")) && !cfg!(windows) => {
                Launch::new(targets::mono()?, [file])
            }
            _ if form_of(file) == Some(Form::Executable) => executable(file.clone()),
            apphost if form_of(&apphost) == Some(Form::Executable) => executable(apphost),
            _ if !file.with_extension("runtimeconfig.json").is_file() => {
                let library = file.display();
                return Err(SuiteError::Usage(format!("{library} is a library, not an app.\n{HOW_TO_ENABLE}")));
            }
            _ => Launch { args: vec![file.into()], ..dotnet()? },
        };
        Ok(Launch { folder: file.parent().map(Path::to_owned), ..launch })
    }
}

pub(super) fn dotnet() -> Result<Launch, SuiteError> {
    let missing = "found no `dotnet`: install .NET, and put it on PATH or name its folder in DOTNET_ROOT";
    targets::any_dotnet().ok_or_else(|| SuiteError::Harness(missing.to_owned()))
}

/// An apphost finds its runtime through `DOTNET_ROOT`, and not on `PATH`. A native app needs none.
fn executable(program: PathBuf) -> Launch {
    Launch { program, ..targets::any_dotnet().unwrap_or_default() }.env("TESTINGPLATFORM_TELEMETRY_OPTOUT", "1")
}

fn form_of(file: &Path) -> Option<Form> {
    fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
    match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("csproj" | "fsproj" | "vbproj") => Some(Form::Project),
        Some("dll") => Some(Form::Assembly),
        Some("sln" | "slnx" | "slnf") => Some(Form::Solution),
        Some("exe") => Some(Form::Executable),
        _ => (cfg!(unix) && which::which(file).is_ok()).then_some(Form::Executable),
    }
}
