//! Stores once what several targets have alike, so that a target's own files show only how it differs.

use std::collections::BTreeMap;

use super::{COMMON, Entry, Scope, Snapshots};

/// Starts an entry that is the same as the one in another folder, which it names.
pub(super) const SAME_AS: &str = "same as ";

impl Snapshots {
    /// Moves the text that most targets have for an entry to `common`, in a tie the one that was there `before`. Any
    /// further copy of a text becomes a reference to the first.
    pub(super) fn with_copies_shared(&self, before: &Snapshots) -> Snapshots {
        let mut owners = BTreeMap::<&Entry, BTreeMap<&String, Vec<&Scope>>>::new();
        for (scope, entries) in &self.entries {
            entries
                .iter()
                .for_each(|(entry, text)| owners.entry(entry).or_default().entry(text).or_default().push(scope));
        }
        let entries = self.entries.keys().map(|scope| (scope.clone(), BTreeMap::new())).collect();
        let mut shared = Snapshots { entries, misplaced: self.misplaced.clone() };
        for (entry, texts) in owners {
            let was_common = before.find(&COMMON, entry).map(|(_, text)| text);
            // A platform's own texts move no other's.
            let users = |scopes: &[&Scope]| scopes.iter().filter(|scope| !scope.is_of_a_platform()).count();
            let copied = texts.iter().filter(|(_, scopes)| users(scopes) > 1);
            let common = copied.max_by_key(|(text, scopes)| (users(scopes), Some(text.as_str()) == was_common));
            for (&text, scopes) in &texts {
                let first = scopes.iter().copied().find(|scope| !scope.is_of_a_platform()).unwrap_or(scopes[0]);
                let home = if common.is_some_and(|(&common, _)| common == text) { &COMMON } else { first };
                shared.entries.entry(home.clone()).or_default().insert(entry.clone(), text.clone());
                let replaces_an_earlier_one = |scope| self.chain(scope).skip(1).any(|(_, it)| it.contains_key(entry));
                for &scope in
                    scopes.iter().filter(|&&it| it != home && (*home != COMMON || replaces_an_earlier_one(it)))
                {
                    let reference = format!("{SAME_AS}{}\n", home.folder().display());
                    shared.entries.entry(scope.clone()).or_default().insert(entry.clone(), reference);
                }
            }
        }
        shared
    }
}
