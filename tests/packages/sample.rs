//! The sample, built as its README says: from the folder that `scripts/pack` writes, and outside the checkout.

use std::path::Path;
use std::process::Command;

use mtp_conformance::internals::{BuildOptions, Builder};
use walkdir::WalkDir;

use crate::support::{Sandbox, exits_with};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
const TESTER: &str = "artifacts/bin/MutationTester/debug/MutationTester.dll";
const TESTS: &str = "artifacts/bin/Shipping.Tests/debug/Shipping.Tests.dll";

/// A folder with the packages in `feed`, and a copy of the sample in `sample`.
pub struct Sample(pub Sandbox);

/// What the sample printed.
pub struct Campaign(String);

impl Sample {
    pub fn build() -> Sample {
        let sample = Sample(Sandbox::new());
        let (sandbox, feed) = (&sample.0, sample.0.path("feed"));
        let mut pack = Command::new(Path::new(CHECKOUT).join("scripts/pack"));
        sandbox.restore_from_the_feed(&mut pack);
        exits_with(0, pack.arg(&feed));

        let packages = Path::new(CHECKOUT).join("packages");
        let entries =
            WalkDir::new(packages.join("sample")).into_iter().filter_entry(|it| it.file_name() != "artifacts");
        for file in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let name = file.path().strip_prefix(&packages).unwrap().to_str().unwrap();
            sandbox.write(name, std::fs::read(file.path()).unwrap());
        }
        let mut build = sample.dotnet(&["build", "--disable-build-servers"]);
        sandbox.restore_from_the_feed(&mut build);
        exits_with(0, build.env("RestoreAdditionalProjectSources", feed));
        sample
    }

    /// Tries the first `mutants` mutants.
    pub fn run(&self, mutants: usize, options: &[&str]) -> Campaign {
        Campaign(exits_with(0, self.dotnet(&[TESTER, TESTS, &mutants.to_string()]).args(options)))
    }

    fn dotnet(&self, arguments: &[&str]) -> Command {
        let mut command = Builder::new(BuildOptions::default()).dotnet().unwrap().command();
        command.args(arguments).current_dir(self.0.path("sample"));
        command
    }
}

impl Campaign {
    /// The verdict on each mutant, in order.
    pub fn verdicts(&self) -> Vec<&str> {
        self.0.lines().filter_map(|line| Some(line.strip_prefix("mutant ")?.split_once(": ")?.1)).collect()
    }

    /// A figure of the summary, such as `seconds`.
    pub fn figure(&self, name: &str) -> f64 {
        let figure = self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")?.parse().ok());
        figure.unwrap_or_else(|| panic!("the sample did not print {name:?}:\n{}", self.0))
    }
}
