//! Gets each package from the first feed that has it. NuGet itself takes whichever feed answers first.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::WalkDir;

use super::Package;
use super::cache::{Cache, CacheKey};
use super::dotnet::{self, Dotnet, Failure};
use super::error::At;
use super::feed::{self, Feeds};
use super::sdk::Sdk;
use super::{NuGetVersion, TargetError};

const FETCH: &str = "fetch/fetch.csproj";

pub(super) struct Restored {
    pub package: Package,
    pub folder: PathBuf,
    source: String,
}

impl Restored {
    /// Whether its bytes can change unseen. Only the folders among the `feeds` are watched, and what is in the `cache`
    /// never changes. Servers keep a release as it is, but some let a prerelease be replaced.
    pub fn is_volatile(&self, feeds: &Feeds, cache: &Cache) -> bool {
        let source = Path::new(&self.source);
        if source.is_absolute() {
            feeds.0.is_empty() && !cache.contains(source)
        } else {
            self.package.version.contains('-')
        }
    }
}

/// Restores a solution, and returns the packages in order of ID.
pub(super) fn restore(
    dotnet: &Dotnet,
    solution: &str,
    name: &str,
    feeds: &Feeds,
) -> Result<Vec<Restored>, TargetError> {
    let fail = |failure| explain(failure, name, feeds);
    let mut settled: Vec<PathBuf> = Vec::new();
    loop {
        let failure = dotnet.restore(solution, feeds)?;
        let restored = restored(dotnet.folder)?;
        let unsettled: Vec<&Restored> = restored.iter().filter(|it| !settled.contains(&it.folder)).collect();
        if unsettled.is_empty() || feeds.0.len() < 2 {
            failure.map(fail).map_or(Ok(()), Err)?;
            verify(&restored, feeds)?;
            return Ok(restored);
        }
        // NuGet asks no feed for a package that is already unpacked, so fetching from one feed at a time sets the
        // order. The bytes that win may have other dependencies, which the next round settles.
        let mut items = String::new();
        for Restored { package: Package { id, version, .. }, folder, .. } in unsettled {
            fs::remove_dir_all(folder).at(folder)?;
            settled.push(folder.clone());
            items += &format!(r#"<PackageDownload Include="{id}" Version="[{version}]" />"#);
        }
        for feed in &feeds.0[..feeds.0.len() - 1] {
            fetch(dotnet, &items, &Feeds(vec![feed.clone()]))?.map(fail).map_or(Ok(()), Err)?;
        }
    }
}

/// Asks a server for a package's newest version. From the user's own sources, that is the newest release.
pub(super) fn newest(id: &str, sdk: &Sdk, feeds: &Feeds) -> Result<Option<NuGetVersion>, TargetError> {
    let work = Cache::open()?.work(CacheKey::default().add(id))?;
    let dotnet = Dotnet { sdk, folder: work.path() };
    dotnet::root_files(sdk).iter().try_for_each(|(file, bytes)| dotnet.write(file, bytes))?;
    let range = if feeds.0.is_empty() { "*" } else { "*-*" };
    if let Some(failure) = fetch(&dotnet, &format!(r#"<PackageReference Include="{id}" Version="{range}" />"#), feeds)?
    {
        return Err(explain(failure, id, feeds));
    }
    let found = restored(work.path())?.into_iter().find(|it| it.package.id.eq_ignore_ascii_case(id));
    Ok(found.and_then(|it| it.package.version.parse().ok()))
}

/// Unpacks those of the `items` that the feeds have.
fn fetch(dotnet: &Dotnet, items: &str, feeds: &Feeds) -> Result<Option<Failure>, TargetError> {
    let lenient = "<PropertyGroup><NoWarn>NU1603;NU1605</NoWarn></PropertyGroup>";
    dotnet.write(
        FETCH,
        format!(r#"<Project Sdk="Microsoft.NET.Sdk">{lenient}<ItemGroup>{items}</ItemGroup></Project>"#),
    )?;
    Ok(dotnet.restore(FETCH, feeds)?.filter(|failure| !failure.is_only_missing()))
}

/// What is unpacked in `packages/ID/VERSION`. NuGet writes the metadata file last.
fn restored(work: &Path) -> Result<Vec<Restored>, TargetError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Metadata {
        content_hash: String,
        source: String,
    }

    let mut restored = Vec::new();
    let id_and_version_folders = WalkDir::new(work.join("packages")).min_depth(2).max_depth(2).sort_by_file_name();
    for entry in id_and_version_folders.into_iter().flatten() {
        let version = entry.file_name().to_string_lossy().into_owned();
        let folder = entry.into_path();
        let Ok(metadata) = fs::read(folder.join(".nupkg.metadata")) else { continue };
        let Metadata { content_hash, source } = serde_json::from_slice(&metadata).at(&folder)?;
        // Only the manifest has the ID in its own letter case.
        let lower = folder.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        let nuspec = fs::read_to_string(folder.join(format!("{lower}.nuspec"))).unwrap_or_default();
        let id = feed::id_in_manifest(&nuspec).unwrap_or(lower);
        restored.push(Restored { package: Package { id, version, sha512: content_hash }, folder, source });
    }
    Ok(restored)
}

/// Checks that each package is sound, and that no earlier folder has a file of its name which NuGet passed over.
fn verify(restored: &[Restored], feeds: &Feeds) -> Result<(), TargetError> {
    for Restored { package: Package { id, version, .. }, source, .. } in restored {
        let Ok(version) = version.parse() else { continue };
        for feed in &feeds.0 {
            let files = Feeds(vec![feed.clone()]).files();
            let file = files.into_iter().find(|file| feed::version_of(file, id).as_ref() == Some(&version));
            file.as_deref().map_or(Ok(()), feed::verify)?;
            if feed.is(source) {
                break;
            }
            if let Some(file) = file {
                let problem = format!("NuGet does not take it for {id} {version}, and took a later feed's");
                return Err(TargetError::CorruptPackage { file, problem });
            }
        }
    }
    Ok(())
}

/// NuGet does not always say which package it could not read.
fn explain(failure: Failure, name: &str, feeds: &Feeds) -> TargetError {
    let suspects = if failure.is_only_missing() { Vec::new() } else { feeds.files() };
    let corrupt = suspects.iter().find_map(|file| feed::verify(file).err());
    corrupt.unwrap_or(TargetError::Restore {
        name: name.to_owned(),
        feeds: feeds.to_string(),
        details: failure.details(),
    })
}
