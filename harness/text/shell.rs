//! Words of a command line, for the user's shell: PowerShell on Windows, and a POSIX shell elsewhere.

/// One word, as it must be typed.
pub fn quoted(word: &str) -> String {
    if cfg!(windows) {
        return for_powershell(word);
    }
    shlex::try_quote(word).map_or_else(|_| word.escape_default().to_string(), |quoted| quoted.into_owned())
}

/// The words of a command that was given as one argument. On Windows a backslash is part of a path, and no escape.
pub fn words(command: &str) -> Option<Vec<String>> {
    if cfg!(windows) { words_with_backslashes(command) } else { shlex::split(command) }
}

fn for_powershell(word: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || r"/\._-@:+".contains(it);
    // PowerShell may read a word that starts with `-` as a parameter, and one that starts with `@` as a variable.
    if word.starts_with(|it: char| !"-@".contains(it)) && word.chars().all(is_plain) {
        return word.to_owned();
    }
    // It takes the typographic quotes for the plain one.
    let doubled = word.chars().flat_map(|it| std::iter::repeat_n(it, if "'‘’‚‛".contains(it) { 2 } else { 1 }));
    format!("'{}'", String::from_iter(doubled))
}

fn words_with_backslashes(command: &str) -> Option<Vec<String>> {
    // No argument of a process can contain the character that stands in for it.
    Some(shlex::split(&command.replace('\\', "\0"))?.iter().map(|word| word.replace('\0', "\\")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_gets_each_word_as_it_is() {
        let words = ["mstest@4.5.3", r"C:\feed", r"C:\a café", "a,b", "$x;y", "it's", "it’s", "@all", "-a.b", ""];
        let typed = [r"mstest@4.5.3 C:\feed 'C:\a café' 'a,b' '$x;y'", "'it''s' 'it’’s' '@all' '-a.b' ''"];
        assert_eq!(words.map(for_powershell).join(" "), typed.join(" "));
    }

    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        let words = words_with_backslashes(r#"dotnet "C:\my driver\" bin\Driver.dll"#).unwrap();
        assert_eq!(words, ["dotnet", r"C:\my driver\", r"bin\Driver.dll"]);
    }
}
