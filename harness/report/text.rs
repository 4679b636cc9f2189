//! Keeps text from hosts and users from being read as anything but text.

/// One line that is safe for a terminal, a CI log and XML.
///
/// Control and direction characters are spelled out, as `\u{1b}`. Every CI logging command starts with `::` or `##`,
/// so a backslash goes between the two.
pub fn plain(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            ':' | '#' if safe.ends_with(c) => safe.extend(['\\', c]),
            c if is_invisible(c) => safe.extend(c.escape_default()),
            c => safe.push(c),
        }
    }
    safe
}

fn is_invisible(c: char) -> bool {
    let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let breaks_line = matches!(c, '\u{2028}' | '\u{2029}');
    let not_xml = matches!(c, '\u{fffe}' | '\u{ffff}');
    c.is_control() || reorders || breaks_line || not_xml
}

/// The items, with commas between them.
pub(super) fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `a, b, and c.`, or nothing if there are no parts.
pub(super) fn sentence(parts: impl IntoIterator<Item = String>) -> String {
    match &parts.into_iter().collect::<Vec<_>>()[..] {
        [] => String::new(),
        [only] => format!("{only}."),
        [first @ .., last] => format!("{}, and {last}.", first.join(", ")),
    }
}
