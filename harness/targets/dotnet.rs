//! Runs the SDK in a folder of its own, out of reach of the caller's folder and environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::{env, iter};

use include_dir::{Dir, include_dir};
use quick_xml::escape::escape;
use serde_json::json;

use super::error::At;
use super::feed::{self, Feed, Feeds};
use super::project::{Files, embedded};
use super::sdk::Sdk;
use super::{TargetError, inputs};
use crate::process::{self, Exit, Finished, inherited_variables};

static ROOT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../dotnet-targets/root");

/// MSBuild takes every variable for a property, so a build gets only what it needs to start and to reach a feed.
const INHERITED: &str = "XDG_* DOTNET_CLI_HOME DOTNET_SYSTEM_* *_PROXY SSL_CERT_* \
    NUGET_*PLUGIN* NUGET_CREDENTIALPROVIDER* NuGetPackageSourceCredentials_* VSS_NUGET_* ARTIFACTS_CREDENTIALPROVIDER_*";
const SETTINGS: [(&str, &str); 10] = [
    ("MSBUILDLOGIMPORTS", "1"),
    ("DOTNET_NOLOGO", "1"),
    // As for hosts: so short a process never wins back what these cost.
    ("DOTNET_TieredPGO", "0"),
    ("DOTNET_EnableWriteXorExecute", "0"),
    ("DOTNET_CLI_UI_LANGUAGE", "en"),
    ("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false"),
    ("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1"),
    ("MSBuildEnableWorkloadResolver", "false"),
    // A killed process would leave its diagnostics socket behind.
    ("DOTNET_EnableDiagnostics_Debugger", "0"),
    ("DOTNET_EnableDiagnostics_IPC", "0"),
];
const SWITCHES: &str = "-noAutoResponse -nodeReuse:false -maxCpuCount:1 -verbosity:quiet -terminalLogger:off \
    -p:Configuration=Release -p:ImportDirectorySolutionProps=false -p:ImportDirectorySolutionTargets=false";
const DETAILED_LOG: &str = "detailed.log";
const MAX_LINES: usize = 20;

pub struct Failure(pub Vec<String>);

impl Failure {
    /// If a build failed: each error once, without the path of the folder that was built in.
    pub fn of(Finished { exit, stdout, stderr }: &Finished, folder: &Path) -> Option<Failure> {
        if *exit == Exit::Code(0) {
            return None;
        }
        let log = format!("{stderr}\n{stdout}");
        let log = log.trim();
        let folder = folder.join("").display().to_string();
        let tidy = |line: &str| feed::redact(&line.replace(&folder, "").replace(char::is_control, " "));
        let mut errors = Vec::new();
        for line in log.lines().filter(|line| line.contains(": error ")).map(tidy) {
            let line = line.rsplit_once(" [").filter(|_| line.ends_with(']')).map_or(&*line, |(error, _project)| error);
            let line = line.split_once(" : error ").map_or(line, |(_project, error)| error).trim_start_matches(": ");
            if !errors.iter().any(|seen| seen == line) {
                errors.push(line.to_owned());
            }
        }
        if errors.is_empty() {
            errors.extend(iter::once(format!("dotnet ended with {exit}")).chain(log.lines().map(tidy)));
        }
        Some(Failure(errors))
    }

    pub fn is_only_missing(&self) -> bool {
        self.0.iter().all(|line| ["NU1101", "NU1102", "NU1103"].iter().any(|code| line.contains(code)))
    }

    pub fn details(&self) -> String {
        self.0.iter().take(MAX_LINES).map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
    }
}

pub(super) struct Dotnet<'a> {
    pub sdk: &'a Sdk,
    pub folder: &'a Path,
}

/// The files that surround every project.
pub(super) fn root_files(sdk: &Sdk) -> Files {
    let pin = json!({"sdk": {"version": sdk.version.to_string(), "rollForward": "disable", "allowPrerelease": true}});
    embedded(&ROOT).into_iter().chain([("global.json".into(), pin.to_string().into())]).collect()
}

impl Dotnet<'_> {
    pub fn write(&self, file: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), TargetError> {
        let path = self.folder.join(file);
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, bytes)).at(&path)
    }

    pub fn restore(&self, project: &str, feeds: &Feeds) -> Result<Option<Failure>, TargetError> {
        let (mut sources, mut variables) = (String::new(), Vec::new());
        for (index, feed) in feeds.0.iter().enumerate() {
            let name = source_name(index);
            let address = match feed {
                Feed::Folder(folder) => folder.to_string_lossy(),
                Feed::Url { url, .. } => url.into(),
            };
            sources += &format!(r#"<add key="{name}" value="{}" allowInsecureConnections="true" />"#, escape(address));
            if let Feed::Url { login: Some((user, password)), .. } = feed {
                let login = format!("Username={user};Password={password}");
                variables.push((format!("NuGetPackageSourceCredentials_{name}"), login));
            }
        }
        let config = if feeds.0.is_empty() {
            // The user's file may take its secrets from variables.
            let own = feed::user_config().and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
            variables.extend(unicode_variables().filter(|(name, _)| own.contains(&format!("%{name}%"))));
            // From the root, NuGet finds the user's and the machine's files, and no folder's.
            let root = self.folder.ancestors().last().unwrap_or(self.folder);
            ("RestoreRootConfigDirectory", root.display().to_string())
        } else {
            let config = format!("<configuration><packageSources>{sources}</packageSources></configuration>");
            self.write("NuGet.config", config)?;
            ("RestoreConfigFile", self.folder.join("NuGet.config").display().to_string())
        };
        // On the command line, a comma in a path would end the property.
        variables.push((config.0.to_owned(), config.1));
        let name_feeds = |line: String| {
            let feeds = feeds.0.iter().enumerate();
            feeds.fold(line, |line, (index, feed)| line.replace(&source_name(index), &feed.to_string()))
        };
        let failure = self.run(&["restore", project, "--force", "--no-http-cache"], variables)?;
        Ok(failure.map(|Failure(lines)| Failure(lines.into_iter().map(name_feeds).collect())))
    }

    pub fn build(&self, project: &str) -> Result<Option<Failure>, TargetError> {
        let log = format!("-fileLoggerParameters:LogFile={DETAILED_LOG};Verbosity=detailed;Encoding=UTF-8");
        self.run(&["build", project, "--no-restore", &log], Vec::new())
    }

    /// The files that the build read, other than its own and the SDK's.
    pub fn outside_inputs(&self) -> Result<Vec<PathBuf>, TargetError> {
        let path = self.folder.join(DETAILED_LOG);
        let log = fs::read(&path).at(&path)?;
        Ok(inputs::named_in(&String::from_utf8_lossy(&log), &[self.folder, &self.sdk.root]))
    }

    fn run(&self, args: &[&str], variables: Vec<(String, String)>) -> Result<Option<Failure>, TargetError> {
        let mut launch = self.sdk.launch();
        // The SDK does not start without a home folder and a temporary one.
        launch = launch.env("HOME", env::home_dir().filter(|home| home.is_dir()).as_deref().unwrap_or(self.folder));
        if !env::temp_dir().is_dir() {
            launch = launch.temporary_files_in(self.folder);
        }
        let mut command = launch.command();
        command.args(args).args(SWITCHES.split_whitespace()).current_dir(self.folder);
        command.env_clear().envs(inherited_variables(INHERITED)).envs(launch.env).envs(SETTINGS).envs(variables);
        command.env("TargetFramework", &self.sdk.framework);
        Ok(Failure::of(&process::run(command).at(&launch.program)?, self.folder))
    }
}

/// What NuGet calls a feed. It is part of a variable's name.
fn source_name(index: usize) -> String {
    format!("conformance_{index}_feed")
}

fn unicode_variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}
