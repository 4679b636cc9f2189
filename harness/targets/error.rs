//! Why a target could not be resolved or built.

use std::io;
use std::path::{Path, PathBuf};

/// No message contains a feed's credentials.
#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("{0}")]
    Usage(String),
    #[error("cannot use the target file {}: {problem}", file.display())]
    TargetFile { file: PathBuf, problem: String },
    #[error(
        "found no .NET SDK {sdk} or later with {runtime} runtime in DOTNET_ROOT, on PATH or in the checkout\n\
         Install both into one folder, from https://dotnet.microsoft.com/download or with the dotnet-install script, and \
         put that folder on PATH or name it in DOTNET_ROOT. \
         In a checkout, scripts/sdk installs the newest SDK that conda-forge has."
    )]
    NoSdk { sdk: u32, runtime: String },
    #[error(
        "a .NET Framework app needs Mono on this system, and there is no `mono` on PATH\n\
         Install it, with `apt-get install mono-complete` or `brew install mono` for example. \
         In a checkout, scripts/mono installs it from conda-forge."
    )]
    NoMono,
    #[error("there is no version of {package} in {feed}: name a version, or put a feed that has it first")]
    NoVersion { package: String, feed: String },
    #[error("the package {} is corrupt ({problem}): pack or download it again", file.display())]
    CorruptPackage { file: PathBuf, problem: String },
    /// The feeds do not have exactly the packages that are needed, or cannot be read.
    #[error(
        "cannot restore {name} from {feeds}:\n{details}\nCheck the version, or add a --feed that has what is missing."
    )]
    Restore { name: String, feeds: String, details: String },
    #[error("cannot build {name}:\n{details}")]
    Build { name: String, details: String },
    #[error("there is no folder for the build cache: set MTP_CONFORMANCE_CACHE or HOME")]
    NoCache,
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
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
