//! The process that builds in a sandbox, with a cache of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

use mtp_conformance::internals::{BuildOptions, Builder, Project, Provenance, TargetError};
use mtp_conformance::process::Launch;
use nix::sys::resource::{UsageWho, getrusage};
use serde::{Deserialize, Serialize};

use crate::support::Sandbox;

/// Stands for an app that needs `Probe 1.0.0-dev`, and prints what each of its packages has deployed.
pub const PROBE: &str = "probe";
/// The variable that stands for `--mtp`.
pub const MTP: &str = "BUILD_MTP";
const TARGET: &str = "BUILD_TARGET";

const PROBE_PROJECT: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <ItemGroup><PackageReference Include="Probe" Version="[1.0.0-dev]" /></ItemGroup>
</Project>"#;
const PROBE_SOURCE: &str = r#"using System; using System.IO; using System.Linq;
Console.Write(string.Join(' ', Directory.GetFiles(AppContext.BaseDirectory, "*.mark.dll").Order().Select(File.ReadAllText)));"#;

#[derive(Debug, Serialize, Deserialize)]
pub struct Built {
    pub provenance: Provenance,
    pub started_processes: bool,
    /// What each app printed when it was run.
    pub outputs: Vec<String>,
}

impl Sandbox {
    pub fn count(&self, folder: &str) -> usize {
        fs::read_dir(self.path(folder)).unwrap().count()
    }

    /// The command lines of the processes whose folder is in the sandbox.
    pub fn processes(&self) -> Vec<String> {
        let inside =
            |process: &PathBuf| fs::read_link(process.join("cwd")).is_ok_and(|it| it.starts_with(self.path("")));
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()).filter(inside);
        processes.filter_map(|process| fs::read_to_string(process.join("cmdline")).ok()).collect()
    }

    pub fn command(&self, target: &str, feeds: &[&str]) -> Command {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(feeds).current_dir(self.path("")).env(TARGET, target).env("MTP_CONFORMANCE_CACHE", "cache");
        // A test may point DOTNET_ROOT elsewhere, which must not hide the only SDK of this machine.
        let dotnet = Builder::new(BuildOptions::default()).dotnet().unwrap_or_else(|error| panic!("{error}")).program;
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::split_paths(&path).chain(dotnet.parent().map(Path::to_owned));
        command.env("PATH", env::join_paths(path).unwrap());
        if !feeds.is_empty() {
            command.env("NO_PROXY", "127.0.0.1").env("MTP_CONFORMANCE_FEED", "overruled-by-the-named-feeds");
        }
        command
    }

    pub fn build(&self, target: &str, feeds: &[&str]) -> Result<Built, String> {
        finish(&mut self.command(target, feeds))
    }
}

pub fn finish(command: &mut Command) -> Result<Built, String> {
    let output = command.output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

/// Builds, if this process was started by [`Sandbox::command`].
pub fn serve_if_asked() {
    let Ok(target) = env::var(TARGET) else { return };
    let result =
        build(&target).map_err(|error| format!("{}: {error}", if error.is_usage() { "usage" } else { "set-up" }));
    println!("{}", serde_json::to_string(&result).unwrap());
    exit(0);
}

fn build(target: &str) -> Result<Built, TargetError> {
    let mtp = env::var(MTP).ok().map(|version| version.parse().unwrap());
    let builder = Builder::new(BuildOptions { feeds: env::args().skip(1).collect(), mtp, ..BuildOptions::default() });
    let (provenance, apps) = if target == PROBE {
        let project = Project::new(PROBE).file("App/App.csproj", PROBE_PROJECT).file("App/Main.cs", PROBE_SOURCE);
        let output = builder.build_project(&project)?;
        (output.provenance.clone(), vec![output.launch("App")])
    } else {
        let built = builder.build(&builder.resolve(target)?)?;
        (built.provenance, vec![built.app, built.empty])
    };
    let started_processes = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().minor_page_faults() > 0;
    let run = |app: &Launch| String::from_utf8_lossy(&app.command().output().unwrap().stdout).into_owned();
    Ok(Built { provenance, started_processes, outputs: apps.iter().map(run).collect() })
}
