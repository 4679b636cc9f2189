//! Helps to word a message.

pub mod shell;

/// A sentence that offers the closest name, if any is close. It starts with its own full stop.
pub fn suggestion<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    let score = |name: &str| {
        let last_part = name.rsplit(['/', '.']).next().unwrap_or(name);
        [name, last_part].map(|it| strsim::normalized_damerau_levenshtein(&typed, it)).into_iter().fold(0.0, f64::max)
    };
    let best = names.into_iter().map(|name| (score(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|&(score, _)| score >= 0.6).map(|(_, name)| format!(". Did you mean `{name}`?")).unwrap_or_default()
}

/// `1 case`, `2 cases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
