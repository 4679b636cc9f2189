//! The project of a family's two hosts: one with the fixture tests, and one with none.

use std::path::Path;

use quick_xml::escape::escape;

use super::family::{FIXTURES, Family, VERSION};
use super::project::{BuiltProject, Files, Project, embedded};
use super::{DrainPackage, NuGetVersion, PLATFORM};
use crate::process::Launch;

pub(super) const APP: &str = "Fixtures";
pub(super) const EMPTY: &str = "Empty";

/// Settings of the runtime for a host that lives for about a second.
const RUNTIME_SETTINGS: [(&str, &str); 9] = [
    // These cost processor time that so short a process never wins back: profiling code, mapping it twice, optimising it
    // within its first 10 s (the value is in hexadecimal), a thread for the collector, threads that spin, and the
    // servers for debuggers and tracers, which `--debug` turns on again. Profilers stay on: .NET needs one under Wine.
    ("DOTNET_TieredPGO", "0"),
    ("DOTNET_EnableWriteXorExecute", "0"),
    ("DOTNET_TC_CallCountingDelayMs", "2710"),
    ("DOTNET_gcConcurrent", "0"),
    ("DOTNET_ThreadPool_UnfairSemaphoreSpinLimit", "0"),
    ("DOTNET_EnableDiagnostics_Debugger", "0"),
    ("DOTNET_EnableDiagnostics_IPC", "0"),
    // 2 GiB, so that a host which allocates without end fails its case and spares the machine.
    ("DOTNET_GCHeapHardLimit", "0x80000000"),
    // This raises the limit of Mono's thread pool above the minimum that the fixtures ask for.
    ("MONO_THREADS_PER_CPU", "8"),
];

/// Starts one of the two hosts, out of reach of the caller's environment.
pub(super) fn launch(output: &BuiltProject, app: &str) -> Launch {
    let host = Launch { is_isolated: true, ..output.launch(app) };
    RUNTIME_SETTINGS.iter().fold(host, |host, (name, value)| host.env(name, value))
}

pub(super) fn project(
    family: &Family,
    version: &NuGetVersion,
    mtp: Option<&NuGetVersion>,
    drain: Option<&DrainPackage>,
) -> Project {
    let shared = embedded(FIXTURES.get_dir("shared").expect("the shared fixtures are embedded"));
    let mut project = Project::new(format!("{}@{version}", family.name));
    let mut add = |folder: &str, files: &Files| {
        project.files.extend(files.iter().map(|(path, bytes)| (Path::new(folder).join(path), bytes.clone())));
    };
    add(&format!("{APP}/tests"), &family.test_files);
    for app in [APP, EMPTY] {
        add(&format!("{app}/shared"), &shared);
        add(&format!("{app}/sources"), &family.source_files);
    }
    let text = project_file(family, version, mtp, drain);
    [APP, EMPTY].iter().fold(project, |project, app| project.file(format!("{app}/{app}.csproj"), text.as_str()))
}

fn project_file(
    family: &Family,
    version: &NuGetVersion,
    mtp: Option<&NuGetVersion>,
    drain: Option<&DrainPackage>,
) -> String {
    let mut packages = family.packages.clone();
    packages.insert(family.package.clone(), VERSION.to_owned());
    let mut properties =
        format!("    <DefineConstants>$(DefineConstants);VERSION_{}</DefineConstants>\n", version.major());
    // Event sources take time to start, and nothing listens to them.
    properties += "    <EventSourceSupport>false</EventSourceSupport>\n";
    if let Some(mtp) = mtp {
        packages.retain(|id, _| !id.eq_ignore_ascii_case(PLATFORM));
        packages.insert(PLATFORM.to_owned(), mtp.to_string());
        // To NuGet, a `-dev` build is a downgrade from the release that a framework asks for.
        properties += "    <NoWarn>$(NoWarn);NU1605</NoWarn>\n";
    }
    for (name, value) in &family.properties {
        properties += &format!("    <{name}>{}</{name}>\n", escape(value));
    }

    let mut items = String::new();
    for (id, wanted) in packages {
        let exact = wanted.replace(VERSION, &version.to_string());
        items += &format!("    <PackageReference Include=\"{id}\" Version=\"[{exact}]\" />\n");
    }
    for hook in family.hooks.iter().map(String::as_str).chain(["Fixtures.SessionHook"]) {
        items += &format!(
            "    <TestingPlatformBuilderHook Include=\"{hook}\" DisplayName=\"{hook}\" TypeFullName=\"{hook}\" />\n"
        );
    }
    let drain = drain.map(DrainPackage::reference).unwrap_or_default();
    format!(
        "<Project Sdk=\"Microsoft.NET.Sdk\">\n  <PropertyGroup>\n{properties}  </PropertyGroup>\n  \
         <ItemGroup>\n{items}  </ItemGroup>\n{drain}</Project>\n"
    )
}
