//! Pieces of Markdown. Text from hosts and users goes only into code, where nothing is a link, a mention or markup.

use super::plain;

/// GitHub drops a job summary above 1 MiB. This leaves room for a report and a comparison in one step.
const LIMIT: usize = 500 * 1024;

/// A document that stays under the limit by leaving out whole blocks.
#[derive(Default)]
pub(super) struct MarkdownPage {
    text: String,
    cut: bool,
}

impl MarkdownPage {
    pub fn add(&mut self, block: impl AsRef<str>) {
        let block = block.as_ref().trim_end();
        if self.text.len() + block.len() > LIMIT {
            self.cut = true;
        } else if !block.is_empty() {
            self.text.extend([block, "\n\n"]);
        }
    }

    pub fn finish(mut self) -> String {
        if self.cut {
            self.text.push_str("**Some details are left out, to fit a job summary. `report.json` has them all.**");
        }
        self.text.trim_end().to_owned() + "\n"
    }
}

/// A code span, which is safe in a table too.
pub(super) fn code(text: &str) -> String {
    // Renderers disagree on how a bar is escaped in a table, so a broken bar stands in for it.
    let text = plain(text).replace('|', "¦");
    let ticks = "`".repeat(longest_ticks(&text) + 1);
    let pad = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A code block.
pub(super) fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_ticks(text).max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.lines().map(plain).collect::<Vec<_>>().join("\n"))
}

/// A block that opens on a click. The title is HTML, so it must be our own words.
pub(super) fn folded(title: &str, block: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{block}\n\n</details>")
}

pub(super) fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}\n")).collect()
}

/// A table of cells that are Markdown already, or nothing if there are no rows.
pub(super) fn table(head: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let body: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    let head: Vec<&str> = head.iter().map(AsRef::as_ref).collect();
    if body.is_empty() { body } else { format!("| {} |\n|{}\n{body}", head.join(" | "), "---|".repeat(head.len())) }
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
