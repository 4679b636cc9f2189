//! Where packages come from, and in which order.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::{NuGetVersion, TargetError, checkout};

/// The variable that lists feeds, separated by `;`.
const VARIABLE: &str = "MTP_CONFORMANCE_FEED";

#[derive(Clone)]
pub(super) enum Feed {
    Folder(PathBuf),
    /// A server. The user's name and password are kept out of its URL, so that they reach no file.
    Url {
        url: String,
        login: Option<(String, String)>,
    },
}

/// Feeds, the first of which wins. None at all stands for the user's own NuGet sources.
#[derive(Clone)]
pub(super) struct Feeds(pub Vec<Feed>);

impl Feed {
    fn parse(text: &str) -> Result<Feed, TargetError> {
        let Some((scheme, rest)) = text.split_once("://") else {
            let folder = dunce::canonicalize(text).and_then(|folder| fs::read_dir(&folder).map(|_| folder));
            let unreadable =
                |cause| TargetError::Usage(format!("the feed {text:?} is not a folder that can be read: {cause}"));
            return folder.map(Feed::Folder).map_err(unreadable);
        };
        let scheme = scheme.to_ascii_lowercase();
        if scheme != "http" && scheme != "https" {
            return Err(TargetError::Usage(format!(
                "a feed is a folder's path or an http(s) URL, not a {scheme:?} URL"
            )));
        }
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (login, address) = split_login(rest);
        let login = login.map(|login| login.split_once(':').unwrap_or(("user", login)));
        let login = login.map(|(user, password)| (decode(user), decode(password)));
        Ok(Feed::Url { url: format!("{scheme}://{address}"), login })
    }

    pub fn is(&self, source: &str) -> bool {
        match self {
            Feed::Folder(folder) => folder == Path::new(source),
            Feed::Url { url, .. } => url == source,
        }
    }
}

impl fmt::Display for Feed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Feed::Folder(folder) => folder.display().fmt(out),
            Feed::Url { url, .. } => out.write_str(&redact(url)),
        }
    }
}

impl Feeds {
    /// The named feeds, else those of the environment, else the one beside the checkout.
    pub fn choose(named: &[String]) -> Result<Feeds, TargetError> {
        let chosen = named_or_in_environment(named);
        if chosen.is_empty() {
            let beside = checkout().and_then(|checkout| dunce::canonicalize(checkout.join("../shared/nuget")).ok());
            return Ok(Feeds(beside.into_iter().map(Feed::Folder).collect()));
        }
        chosen.iter().map(|feed| Feed::parse(feed)).collect::<Result<_, _>>().map(Feeds)
    }

    pub fn first(mut self) -> Feeds {
        self.0.truncate(1);
        self
    }

    /// The package files of those feeds that are folders, flat or in NuGet's `ID/VERSION/` layout.
    pub fn files(&self) -> Vec<PathBuf> {
        let folders =
            self.0.iter().filter_map(|feed| if let Feed::Folder(folder) = feed { Some(folder) } else { None });
        folders.flat_map(|folder| packages_under(folder, 2)).collect()
    }

    pub fn are_folders(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|feed| matches!(feed, Feed::Folder(_)))
    }

    /// The versions of a package, unless a server would have to be asked.
    pub fn versions_in_folders(&self, id: &str) -> Option<Vec<NuGetVersion>> {
        self.are_folders().then(|| versions_among(&self.files(), id))
    }
}

impl fmt::Display for Feeds {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<String> = self.0.iter().map(Feed::to_string).collect();
        if names.is_empty() { out.write_str("your NuGet sources") } else { out.write_str(&names.join(", ")) }
    }
}

pub(super) fn named_or_in_environment(named: &[String]) -> Vec<String> {
    if !named.is_empty() {
        return named.to_vec();
    }
    let variable = env::var(VARIABLE).unwrap_or_default();
    variable.split(';').map(str::trim).filter(|feed| !feed.is_empty()).map(str::to_owned).collect()
}

pub(super) fn user_config() -> Option<PathBuf> {
    let folder = if cfg!(windows) { env::var_os("APPDATA")?.into() } else { env::home_dir()?.join(".nuget") };
    Some(folder.join("NuGet").join("NuGet.Config"))
}

pub(super) fn version_of(file: &Path, id: &str) -> Option<NuGetVersion> {
    let stem = file.file_stem()?.to_str()?.to_ascii_lowercase();
    let version = stem.strip_prefix(&id.to_ascii_lowercase())?.strip_prefix('.')?;
    version.parse().ok().filter(|_| !version.ends_with(".symbols"))
}

/// The versions of a package among these files. A name alone can mislead: `A.2.1.0.0.nupkg` may be `A.2` 1.0.0.
pub(super) fn versions_among(files: &[PathBuf], id: &str) -> Vec<NuGetVersion> {
    let is_another = |file| declared_id(file).is_some_and(|declared| !declared.eq_ignore_ascii_case(id));
    files.iter().filter_map(|file| version_of(file, id).filter(|_| !is_another(file))).collect()
}

fn declared_id(file: &Path) -> Option<String> {
    let mut archive = zip::ZipArchive::new(io::BufReader::new(fs::File::open(file).ok()?)).ok()?;
    let is_manifest = |name: &str| name.ends_with(".nuspec") && !name.contains('/');
    let manifest = archive.file_names().flatten().find(|name| is_manifest(name))?.into_owned();
    id_in_manifest(&io::read_to_string(archive.by_name(&manifest).ok()?).ok()?)
}

pub(super) fn id_in_manifest(text: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Nuspec {
        metadata: NuspecMetadata,
    }
    #[derive(Deserialize)]
    struct NuspecMetadata {
        id: String,
    }
    quick_xml::de::from_str(text).ok().map(|nuspec: Nuspec| nuspec.metadata.id)
}

/// Reads a whole package. NuGet does not check the checksums of a package's entries.
pub(super) fn verify(file: &Path) -> Result<(), TargetError> {
    let read = || {
        let mut archive = zip::ZipArchive::new(io::BufReader::new(fs::File::open(file)?))?;
        (0..archive.len()).try_for_each(|index| io::copy(&mut archive.by_index(index)?, &mut io::sink()).map(drop))
    };
    read().map_err(|cause: io::Error| TargetError::CorruptPackage { file: file.to_owned(), problem: cause.to_string() })
}

/// Cuts every URL in a text down to its host: some servers take a key in the path or the query.
pub(super) fn redact(text: &str) -> String {
    let word = |word: &str| match word.split_once("://") {
        Some((scheme, rest)) => {
            let host = split_login(rest).1.split(['/', '?', '#']).next().unwrap_or_default();
            format!("{scheme}://{host}/…")
        }
        None => word.to_owned(),
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn split_login(rest: &str) -> (Option<&str>, &str) {
    let authority = rest.split('/').next().unwrap_or_default();
    authority.rfind('@').map_or((None, rest), |at| (Some(&rest[..at]), &rest[at + 1..]))
}

pub(super) fn packages_under(folder: &Path, depth: u32) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("nupkg")) {
            found.push(path);
        } else if depth > 0 {
            found.extend(packages_under(&path, depth - 1));
        }
    }
    found.sort();
    found
}
