//! The places where the server can be changed, and the C# tool that finds and changes them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use mtp_conformance_base::process::{self, Exit, Launch};
use mtp_conformance_base::targets::{BuildOptions, Builder, Project};
use serde::Deserialize;

use crate::Result;
use crate::state::digest;

static IL_TOOL: Dir = include_dir!("$CARGO_MANIFEST_DIR/../mutation/il");

/// The first has every assembly that is changed. The second has only the platform's.
pub const TARGETS: [&str; 2] = ["mstest@4.5.3", "custom@2.5.3"];
const PLATFORM: &str = "Microsoft.Testing.Platform.dll";

/// One instruction, and the change that makes a mutant of it.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Site {
    pub assembly: String,
    /// Its place among the sites of its assembly.
    pub number: usize,
    pub method: String,
    pub offset: String,
    pub kind: String,
    pub change: String,
    /// The method that is called, or that the constant or string leads up to.
    pub callee: Option<String>,
    /// The instructions around it. The packages have no symbols, so these must lead to the source line.
    pub context: Vec<String>,
}

impl Site {
    /// A name that stays the same when the scope changes.
    pub fn id(&self) -> String {
        format!("{} {}", self.method, self.offset)
    }

    /// What its probe writes.
    pub fn probe(&self) -> String {
        format!("{} {}", self.assembly, self.number)
    }
}

/// The first `count` sites in an order that the seed decides, so that a larger count extends a smaller one.
pub fn sample(sites: &[Site], seed: u64, count: usize) -> Vec<&Site> {
    let mut shuffled: Vec<_> = sites.iter().collect();
    shuffled.sort_by_cached_key(|site| digest([format!("{seed} {}", site.id())]));
    shuffled.truncate(count);
    shuffled
}

/// The original assemblies, and the tool that changes them.
pub struct Assemblies {
    tool: Launch,
    folder: PathBuf,
    /// Changes with the assemblies' packages.
    pub digest: String,
}

impl Assemblies {
    pub fn build() -> Result<Assemblies> {
        let builder = Builder::new(BuildOptions::default());
        let [mstest, custom] = TARGETS.map(|name| builder.build(&builder.resolve(name)?));
        let (mstest, custom) = (mstest?, custom?);
        let (folder, other) = mstest.app_folder().zip(custom.app_folder()).ok_or("a target has no assemblies")?;
        if fs::read(folder.join(PLATFORM))? != fs::read(other.join(PLATFORM))? {
            return Err(format!("{} must have the same {PLATFORM}", TARGETS.join(" and ")).into());
        }
        let tool = builder.build_project(&Project::new("the IL tool").folder("Il", &IL_TOOL))?.launch("Il");
        Ok(Assemblies { tool, folder, digest: digest(mstest.provenance.packages.iter().map(|it| &it.sha512)) })
    }

    pub fn sites(&self) -> Result<Vec<Site>> {
        Ok(serde_json::from_slice(&self.run("sites", &[])?)?)
    }

    pub fn write_probed(&self, overlay: &Path) -> Result<()> {
        self.run("probe", &[overlay.as_ref()]).map(drop)
    }

    pub fn write_mutant(&self, site: &Site, overlay: &Path) -> Result<()> {
        self.run("mutate", &[overlay.as_ref(), site.assembly.as_ref(), site.number.to_string().as_ref()]).map(drop)
    }

    fn run(&self, action: &str, arguments: &[&OsStr]) -> Result<Vec<u8>> {
        let mut command = self.tool.command();
        command.arg(action).arg(&self.folder).args(arguments);
        let output = process::run(command)?;
        if output.exit != Exit::Code(0) {
            return Err(format!("the IL tool failed: {}", output.stderr).into());
        }
        Ok(output.stdout.into_bytes())
    }
}

#[test]
fn a_larger_count_extends_a_smaller_one_and_another_seed_differs() {
    let sites: Vec<_> = (0..100).map(|number| Site { offset: number.to_string(), ..Site::default() }).collect();
    let ids = |seed, count| sample(&sites, seed, count).iter().map(|site| site.id()).collect::<Vec<_>>();
    assert_eq!(ids(1, 5), ids(1, 20)[..5]);
    assert_ne!(ids(1, 5), ids(2, 5));
    assert_eq!(ids(1, 500).len(), 100);
}
