//! Users' projects that reference the package. One build has them all, since each build costs seconds.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use mtp_conformance::internals::{BuildOptions, Builder, BuiltProject, DrainPackage, Project};
use mtp_conformance::process::Launch;

static PROJECTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/tests/drain/projects");
static BUILDER: LazyLock<Builder> = LazyLock::new(|| Builder::new(BuildOptions::default()));

/// Starts one of the apps in `projects`.
pub fn app(name: &str) -> Launch {
    static BUILT: LazyLock<BuiltProject> = LazyLock::new(|| {
        let package = DrainPackage::pack(&BUILDER).unwrap_or_else(|error| panic!("{error}"));
        let mut project = Project::new("users' projects").folder("", &PROJECTS);
        for app in PROJECTS.dirs().map(|folder| folder.path().display()) {
            let path = format!("{app}/{app}.csproj");
            let text = PROJECTS.get_file(&path).unwrap().contents_utf8().unwrap();
            project = project.file(path, text.replace("</Project>", &format!("{}</Project>", package.reference())));
        }
        BUILDER.build_project(&project).unwrap_or_else(|error| panic!("{error}"))
    });
    BUILT.launch(name)
}

/// Starts the same tests without the package and with it. The scenarios share these builds.
pub fn without_and_with_the_package() -> [Launch; 2] {
    ["mstest@4.5.3", "mstest-drain@4.5.3"].map(|name| {
        let built = BUILDER.resolve(name).and_then(|target| BUILDER.build(&target));
        built.unwrap_or_else(|error| panic!("{error}")).app
    })
}
