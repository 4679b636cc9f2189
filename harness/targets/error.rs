//! Why a target could not be resolved or built.

use std::io;
use std::path::{Path, PathBuf};

/// Why a target could not be resolved or built. No message holds a feed's credentials.
#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    /// A name or an option is wrong.
    #[error("{0}")]
    Usage(String),
    /// A target's file is wrong.
    #[error("cannot use the target file {}: {problem}", file.display())]
    TargetFile {
        /// The file.
        file: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// No installation of .NET can build and run the target framework.
    #[error(
        "found no .NET SDK {sdk} or later with the .NET {runtime} runtime in DOTNET_ROOT, on PATH or in the checkout\n\
         Install both into one folder, and put it on PATH or name it in DOTNET_ROOT. \
         In a checkout, scripts/sdk installs .NET {default} from conda-forge.",
        default = super::sdk::DEFAULT_MAJOR
    )]
    NoSdk {
        /// The oldest major version of the SDK that would do.
        sdk: u32,
        /// The version of the runtime that is needed.
        runtime: String,
    },
    /// The first feed has no version of a package.
    #[error("there is no version of {package} in {feed}: name a version, or put a feed that has it first")]
    NoVersion {
        /// The package's ID.
        package: String,
        /// The feed.
        feed: String,
    },
    /// A package cannot be read.
    #[error("the package {} is corrupt ({problem}): pack or download it again", file.display())]
    CorruptPackage {
        /// The package's file.
        file: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// The feeds do not have exactly the packages that are needed, or cannot be read.
    #[error(
        "cannot restore {name} from {feeds}:\n{details}\nCheck the version, or add a --feed that has what is missing."
    )]
    Restore {
        /// What was being built.
        name: String,
        /// The feeds.
        feeds: String,
        /// NuGet's errors.
        details: String,
    },
    /// The build failed.
    #[error("cannot build {name}:\n{details}")]
    Build {
        /// What was being built.
        name: String,
        /// The build's errors.
        details: String,
    },
    /// The cache has no home.
    #[error("there is no folder for the build cache: set MTP_CONFORMANCE_CACHE or HOME")]
    NoCache,
    /// A file or a program could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or program.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl TargetError {
    /// Whether the command was wrong, as opposed to the machine or the feeds.
    pub fn is_usage(&self) -> bool {
        matches!(self, TargetError::Usage(_) | TargetError::TargetFile { .. })
    }
}

/// Names the path that an operation failed on.
pub(super) trait At<T> {
    fn at(self, path: &Path) -> Result<T, TargetError>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, TargetError> {
        self.map_err(|cause| TargetError::Io { path: path.to_owned(), cause: cause.into() })
    }
}
