//! From the path that a user names to the command that starts their test app.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::project;
use crate::process::Launch;
use crate::suite::SuiteError;
use crate::targets;

pub const HOW_TO_ENABLE: &str = "\
To enable Microsoft Testing Platform, give the test project <OutputType>Exe</OutputType> and:
  MSTest 3.2 or later           <EnableMSTestRunner>true</EnableMSTestRunner>
  NUnit3TestAdapter 5 or later  <EnableNUnitRunner>true</EnableNUnitRunner>
  xunit.v3                      <UseMicrosoftTestingPlatformRunner>true</UseMicrosoftTestingPlatformRunner>
TUnit needs nothing more.";

#[derive(Clone, Debug)]
pub struct App {
    path: PathBuf,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Project,
    Assembly,
    Executable,
}

impl App {
    /// Takes a project, a folder with one project, a dll or an executable.
    pub fn find(typed: &Path) -> Result<App, SuiteError> {
        let unusable = |why: &str| {
            SuiteError::Usage(format!(
                "cannot check {}: {why}; name a test project, its dll or its executable",
                typed.display()
            ))
        };
        let failed = |error: std::io::Error| unusable(&error.to_string());
        let mut path = std::path::absolute(typed).map_err(failed)?;
        if fs::metadata(&path).map_err(failed)?.is_dir() {
            let files = fs::read_dir(&path).map_err(failed)?.flatten().map(|entry| entry.path());
            let projects: Vec<_> = files.filter(|file| form_of(file) == Some(Form::Project)).collect();
            let count = projects.len();
            [path] = projects.try_into().map_err(|_| unusable(&format!("the folder has {count} projects")))?;
        }
        let form = form_of(&path).ok_or_else(|| unusable("it is none of those, or may not be executed"))?;
        Ok(App { path, form })
    }

    pub fn name(&self) -> String {
        let name = if self.form == Form::Executable { self.path.file_name() } else { self.path.file_stem() };
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn is_project(&self) -> bool {
        self.form == Form::Project
    }

    /// Builds it if need be, and returns the command that starts it in its own folder, as the official client does.
    pub fn prepare(&self, framework: Option<&str>) -> Result<Launch, SuiteError> {
        let file = match self.form {
            Form::Project => project::build(&self.path, framework)?,
            _ if framework.is_some() => {
                return Err(SuiteError::Usage("--framework is for a project: a built app has only one".to_owned()));
            }
            _ => self.path.clone(),
        };
        let launch = match file.with_extension("") {
            _ if self.form == Form::Executable => executable(file.clone()),
            apphost if form_of(&apphost) == Some(Form::Executable) => executable(apphost),
            _ if !file.with_extension("runtimeconfig.json").is_file() => {
                let library = file.display();
                return Err(SuiteError::Usage(format!("{library} is a library, not an app.\n{HOW_TO_ENABLE}")));
            }
            _ => Launch { args: vec![file.clone().into()], ..dotnet()? },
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
    let mode = fs::metadata(file).ok().filter(fs::Metadata::is_file)?.permissions().mode();
    match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("csproj" | "fsproj" | "vbproj") => Some(Form::Project),
        Some("dll") => Some(Form::Assembly),
        Some("sln" | "slnx") => None,
        _ => (mode & 0o111 != 0).then_some(Form::Executable),
    }
}
