//! Snapshots: what each case is expected to show. Each text is stored once. It applies from its version of a target
//! until a later one replaces it, and what most targets share is in `common`.

mod borrowing;
mod files;
mod platform;
mod sends;
mod sharing;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use self::platform::set_platform;
use self::platform::{PLUS, without_carriage_returns};
pub use self::snapshot::Snapshot;
use self::snapshot::normalised;
use crate::contract::messages::Members;
use crate::report::CaseReport;
use crate::scenarios;
use crate::targets::NuGetVersion;
use crate::targets::name::{family, version};

/// The folder of a family that has no versions.
const UNVERSIONED: &str = "all";

/// A family of targets and a client, from one version on. Those of one family and client sort by version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Scope {
    family: String,
    /// The client, and after it any parts of a platform.
    client: String,
    from: Option<NuGetVersion>,
}

/// What applies to a target that has no entry of its own.
const COMMON: Scope = Scope { family: String::new(), client: String::new(), from: None };

impl Scope {
    /// A prerelease counts as its release, and a client's version is left out.
    fn of(target: &str, client: &str) -> Scope {
        let from = version(target).map(|it| it.without_suffix());
        Scope { family: family(target).to_owned(), client: family(client).to_owned(), from }
    }

    fn of_case(case: &CaseReport) -> Scope {
        let mut scope = Scope::of(&case.target, &case.client);
        scope.client.extend(case.platform.iter().map(|part| format!("{PLUS}{part}")));
        scope
    }

    /// Files name it, so it has the same separator on every system.
    fn folder(&self) -> PathBuf {
        if *self == COMMON {
            return "common".into();
        }
        let from = self.from.as_ref().map_or_else(|| UNVERSIONED.to_owned(), NuGetVersion::to_string);
        format!("{}/{}/{from}", self.family, self.client).into()
    }
}

#[derive(Clone, Debug)]
pub struct Key {
    scope: Scope,
    scenario: String,
}

impl Key {
    pub fn of(target: &str, client: &str, scenario: &str) -> Key {
        Key { scope: Scope::of(target, client), scenario: scenario.to_owned() }
    }

    pub fn of_case(case: &CaseReport) -> Key {
        Key { scope: Scope::of_case(case), scenario: case.scenario.clone() }
    }

    pub fn for_scenario(&self, scenario: &str) -> Key {
        Key { scope: self.scope.clone(), scenario: scenario.to_owned() }
    }
}

/// The name of one stored text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Entry {
    /// A scenario's verdicts and transcript.
    Summary(String),
    /// The members that most messages of a kind have.
    Usual(String),
    /// The messages that a scenario makes its hosts send.
    Sends(String),
}

#[derive(Clone, Debug, Default)]
pub struct Snapshots {
    entries: BTreeMap<Scope, BTreeMap<Entry, String>>,
    /// Files whose path is not that of a snapshot.
    misplaced: Vec<PathBuf>,
}

impl Snapshots {
    pub fn expected(&self, key: &Key) -> Option<Snapshot> {
        let mut snapshot = self.stored(key)?;
        snapshot.messages.iter_mut().filter(|_| key.scope.is_of_windows()).for_each(|it| without_carriage_returns(it));
        Some(snapshot)
    }

    /// A case's snapshot, exactly as the files have it.
    fn stored(&self, Key { scope, scenario }: &Key) -> Option<Snapshot> {
        let (_, summary) = self.find(scope, &Entry::Summary(scenario.clone()))?;
        let sends = self.find(scope, &Entry::Sends(scenario.clone()));
        let messages = sends.and_then(|(_, text)| sends::decode(text, |kind| self.usual(scope, kind)).ok());
        Some(Snapshot { summary: summary.to_owned(), messages })
    }

    /// The snapshot to compare `actual` with. One that is borrowed leaves out what that case could not show.
    pub fn expected_of(&self, key: &Key, actual: &Snapshot) -> Option<Snapshot> {
        let expected = self.expected(key)?;
        Some(if key.scope.is_through_a_driver() { expected.through_a_driver(actual) } else { expected })
    }

    pub fn file_of(&self, Key { scope, scenario }: &Key) -> Option<PathBuf> {
        let entry = Entry::Summary(scenario.clone());
        self.find(scope, &entry).map(|(found, _)| files::path_of(found, &entry))
    }

    /// The snapshots that expect what these cases showed, and of every other case what they expect now. They have
    /// nothing stale. A case that did not run, or that no snapshot could make pass, is left out.
    pub fn accepting<'a>(&self, cases: impl IntoIterator<Item = &'a CaseReport>) -> Snapshots {
        let is_sound =
            |case: &&CaseReport| !case.judgement.clauses.is_empty() && case.judgement.unacceptable().is_empty();
        let mut shown = BTreeMap::<Scope, BTreeMap<&str, Snapshot>>::new();
        for case in cases.into_iter().filter(is_sound) {
            let of_scope = shown.entry(Scope::of_case(case)).or_default();
            of_scope.insert(&case.scenario, Snapshot::of(&case.judgement));
        }
        let scopes: BTreeSet<Scope> =
            self.entries.keys().chain(shown.keys()).filter(|&it| *it != COMMON).cloned().collect();
        let mut accepted = Snapshots { misplaced: self.misplaced.clone(), ..Snapshots::default() };
        for scope in scopes {
            let mut shown = shown.remove(&scope).unwrap_or_default();
            let cases = scenarios::all().iter().filter_map(|scenario| {
                let key = Key { scope: scope.clone(), scenario: scenario.name.clone() };
                // A lender sorts before its borrower, and so has been stored.
                let lender = scope.lender().map(|scope| Key { scope, ..key.clone() });
                let lent = lender.as_ref().and_then(|lender| accepted.stored(lender));
                let case = shown.remove(&*scenario.name).or_else(|| {
                    let lent_before = lender.and_then(|lender| self.expected(&lender));
                    Some(self.expected(&key)?.following(&scope, lent_before, lent.as_ref()))
                })?;
                Some((&*scenario.name, case.borrowing_from(&scope, lent)))
            });
            accepted.add_scope(&scope, cases.collect(), self);
        }
        accepted.with_copies_shared(self)
    }

    /// What is wrong with the files themselves: one says nothing, or is not where a snapshot belongs.
    pub fn problems(&self) -> Vec<String> {
        let all = self.entries.iter().flat_map(|(scope, entries)| entries.iter().map(move |entry| (scope, entry)));
        let stale = all.filter_map(|(scope, (entry, text))| {
            let Entry::Summary(name) = entry else { return None };
            let inherited = self.chain(scope).skip(1).find_map(|(_, entries)| entries.get(entry));
            let why = if !scenarios::all().iter().any(|scenario| scenario.name == *name) {
                "there is no such scenario"
            } else if inherited.is_some_and(|inherited| normalised(inherited) == normalised(text)) {
                "it repeats the one for an earlier version, or the common one"
            } else {
                return None;
            };
            Some(format!(
                "the snapshot {} is stale: {why}; --accept removes it",
                files::path_of(scope, entry).display()
            ))
        });
        let misplaced = self.misplaced.iter().map(|path| {
            format!(
                "the snapshot {} is not at FAMILY/CLIENT/FROM/NAME__VARIANT.snap: move or delete it",
                path.display()
            )
        });
        stale.chain(misplaced).collect()
    }

    /// The scopes whose entries apply to a scope, the nearest first. A target with no folder has no snapshots.
    fn chain<'a>(&'a self, scope: &Scope) -> impl Iterator<Item = (&'a Scope, &'a BTreeMap<Entry, String>)> {
        let up_to = |scope: Scope| self.entries.range(Scope { from: None, ..scope.clone() }..=scope).rev();
        let mut own: Vec<_> = scope.with_lenders().into_iter().flat_map(up_to).collect();
        own.sort_by_key(|(scope, _)| std::cmp::Reverse(&scope.from));
        let common = self.entries.get_key_value(&COMMON).filter(|_| *scope != COMMON && !own.is_empty());
        own.into_iter().chain(common)
    }

    fn find(&self, scope: &Scope, entry: &Entry) -> Option<(&Scope, &str)> {
        let (scope, text) = self.chain(scope).find_map(|(scope, entries)| Some((scope, entries.get(entry)?)))?;
        let Some(folder) = text.trim().strip_prefix(sharing::SAME_AS) else { return Some((scope, text)) };
        let (original, entries) = self.entries.iter().find(|(scope, _)| scope.folder() == *folder)?;
        Some((original, entries.get(entry)?))
    }

    fn usual(&self, scope: &Scope, kind: &str) -> Members {
        let text = self.find(scope, &Entry::Usual(kind.to_owned()));
        text.and_then(|(_, text)| sends::parse_members(text).ok()).unwrap_or_default()
    }

    /// Stores the cases of a scope that is later than any so far. The usual message of a kind is the one that most
    /// cases send, and in a tie the one that was usual `before`.
    fn add_scope(&mut self, scope: &Scope, cases: BTreeMap<&str, Snapshot>, before: &Snapshots) {
        let mut kinds = BTreeMap::<&str, BTreeMap<String, usize>>::new();
        for message in cases.values().flat_map(|case| case.messages.iter().flatten()) {
            *kinds.entry(&message.kind).or_default().entry(sends::encode_members(&message.members)).or_default() += 1;
        }
        for (kind, variants) in kinds {
            let entry = Entry::Usual(kind.to_owned());
            let was_usual = before.find(scope, &entry).map(|(_, text)| text);
            // A platform keeps its lender's usual message for as long as any of its cases sends that.
            let lent = self.find(scope, &entry).filter(|_| scope.is_of_a_platform()).map(|(_, text)| text);
            if lent.is_some_and(|lent| variants.contains_key(lent)) {
                continue;
            }
            let usual = variants.into_iter().max_by_key(|(text, cases)| (*cases, Some(text.as_str()) == was_usual));
            usual.into_iter().for_each(|(text, _)| self.store(scope, entry.clone(), text));
        }
        for (scenario, Snapshot { summary, messages }) in cases {
            self.store(scope, Entry::Summary(scenario.to_owned()), summary);
            if let Some(messages) = messages {
                let text = sends::encode(&messages, |kind| self.usual(scope, kind));
                self.store(scope, Entry::Sends(scenario.to_owned()), text);
            }
        }
    }

    /// Stores a text, unless the same text already applies.
    fn store(&mut self, scope: &Scope, entry: Entry, text: String) {
        if self.find(scope, &entry).is_none_or(|(_, inherited)| normalised(inherited) != normalised(&text)) {
            self.entries.entry(scope.clone()).or_default().insert(entry, text);
        }
    }
}
