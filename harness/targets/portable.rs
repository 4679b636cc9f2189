//! Compiles one C# file into a library that any version of .NET can load. It needs an SDK of any version, and no feed.

use std::fs;
use std::path::PathBuf;

use super::cache::{Cache, CacheKey};
use super::error::At;
use super::{Failure, TargetError, sdk};
use crate::process;

/// Returns the path of the library's dll, which is in the build cache.
pub fn portable_library(name: &str, source: &str) -> Result<PathBuf, TargetError> {
    let (cache, mut key) = (Cache::open()?, CacheKey::default());
    let (build, dll) = (key.add(name).add(source).name(), format!("{name}.dll"));
    let library = cache.build(&build).join(&dll);
    if library.is_file() {
        return Ok(library);
    }
    let (dotnet, sdk) = sdk::any_sdk()?;
    let work = cache.work(&key)?;
    let out = work.path().join("out");
    fs::create_dir(&out).and_then(|()| fs::write(work.path().join("Source.cs"), source)).at(&out)?;

    let mut command = dotnet.command();
    command.arg(sdk.join("Roslyn/bincore/csc.dll")).current_dir(work.path());
    command.args(["-nologo", "-noconfig", "-nostdlib", "-optimize", "-warnaserror", "-target:library", "Source.cs"]);
    command.arg(format!("-out:out/{dll}")).arg(format!("-reference:\"{}\"", sdk.join("ref/netstandard.dll").display()));
    if let Some(failure) = Failure::of(&process::run(command).at(&dotnet.program)?, work.path()) {
        return Err(TargetError::Build { name: name.to_owned(), details: failure.details() });
    }
    cache.publish(&out, &build).map(|()| library)
}
