//! The HTML report, used in a real browser.

mod chromium;

use std::io::Write;

use fantoccini::key::Key;
use mtp_conformance::internals::{CaseReport, OutDir, RunReport};
use tempfile::TempDir;

use self::chromium::Browser;
use crate::reports::sample::{before_and_after, report};
use crate::support::{Sandbox, assert_has};

const DESKTOP: (u32, u32) = (1280, 800);
const PHONE: (u32, u32) = (390, 844);
const LISTED: &str = "#case-list b";

/// Saves a report. Each event of its histories has this text, and so has each log.
fn saved(report: &RunReport, text: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let out = OutDir::open(&folder).unwrap();
    let history: String =
        (0..=18).map(|seq| format!("{}\n", serde_json::json!({ "seq": seq, "text": text }))).collect();
    for case in &report.cases {
        for (file, contents) in [(&case.history, &*history), (&case.log, text)] {
            out.create(file.as_ref().unwrap()).unwrap().write_all(contents.as_bytes()).unwrap();
        }
    }
    out.save(report).unwrap();
    folder
}

fn changed_run() -> TempDir {
    saved(&before_and_after()[1], "from the host")
}

#[tokio::test]
async fn a_failure_leads_to_its_json_and_its_log_and_every_step_has_an_address() {
    let sandbox = Sandbox::new();
    let run = "run --target reference --scenario protocol/fast-test,zero-results/no-tests --snapshots own --out out";
    sandbox.expect(&format!("{run} --accept"), 0, &[]);
    let snapshot = "own/reference/builtin/all/messages.snap";
    sandbox.write(snapshot, sandbox.read(snapshot).replace("serverInfo/name", "serverInfo/title"));
    sandbox.expect(run, 1, &[]);
    // The page is all that is sent to a colleague.
    let folder = TempDir::new().unwrap();
    std::fs::copy(sandbox.path("out/index.html"), folder.path().join("index.html")).unwrap();

    let page = Browser::open(folder.path(), DESKTOP).await;
    assert_has(page.text("a.row").await, "2 cases");
    page.click("a.row").await;
    page.click("#case-list a").await;
    assert_has(page.text("dd.expected").await, "serverInfo/title");
    assert_has(page.text("dd.actual").await, "serverInfo/name");
    assert_ne!(page.style(".added", "background-color").await, page.style(".removed", "background-color").await);
    assert_has(page.text(".added").await, "serverInfo/name");
    assert_eq!(page.texts("#log").await.len(), 1);

    page.click(".finding .tags a").await;
    for _ in 0..2 {
        page.wait_until("document.querySelector('details[open] pre')").await;
        assert_has(page.text("details[open] pre").await, r#""serverInfo": {"#);
        assert_has(page.text(":focus").await, "response id=");
        page.reload().await;
    }
    page.back().await;
    page.back().await;
    assert_has(page.text("#kept").await, "Showing 2 of 2: the cases with the cause “the JSON-RPC message");
    page.back().await;
    assert_eq!(page.texts("h2").await[0], "Why it failed");
}

#[tokio::test]
async fn filters_say_what_they_keep() {
    let folder = changed_run();
    let page = Browser::open(folder.path(), DESKTOP).await;
    page.click("nav [href='#cases']").await;
    assert_eq!(page.texts(LISTED).await, ["b/broken", "b/fixed", "b/renamed", "b/gap"]);
    assert_eq!(page.texts("#case-list .tag").await, ["new failure", "fix", "other change", "known gap"]);

    page.click("[name=q]").await;
    page.press("RETRY.is_super").await;
    assert_eq!(page.texts(LISTED).await, ["b/renamed"]);
    assert_eq!(page.text("#kept").await, "Showing 1 of 4: the cases that mention “retry.is_super”.");
    page.reload().await;
    assert_eq!(page.texts(LISTED).await, ["b/renamed"]);
    assert_eq!(page.eval("document.querySelector('[name=q]').value").await, "RETRY.is_super");
    page.back().await;
    assert_eq!(page.texts(LISTED).await.len(), 4);

    // The same clause is a new failure in one case, and a known gap in another.
    for (result, scenario) in [("new-failure", "b/broken"), ("known-gap", "b/gap")] {
        page.click("nav [href='#clauses']").await;
        page.click(&format!("td [href$='clause=drain.end-hooks&result={result}']")).await;
        assert_eq!(page.texts(LISTED).await, [scenario]);
    }
    assert_has(page.text("#kept").await, "on mstest@4.5.3, in which drain.end-hooks has the result “known gap”");
    page.click("#clear").await;
    page.find("[name=result]").await.send_keys("fix").await.unwrap();
    assert_eq!(page.texts(LISTED).await, ["b/fixed"]);

    page.eval("location.hash = '#case?scenario=gone'").await;
    page.wait_for_view().await;
    assert_eq!(page.text("h2").await, "This report has no such case");
}

#[tokio::test]
async fn the_keyboard_reaches_a_case_copies_its_command_and_keeps_its_place() {
    let folder = changed_run();
    let page = Browser::open(folder.path(), DESKTOP).await;
    let (tab, enter) = (Key::Tab.to_string(), Key::Enter.to_string());
    page.press(&(tab.repeat(2) + &enter)).await;
    assert_eq!(page.text(":focus").await, "Cases");
    page.press(&format!("{tab}b/")).await;
    assert_eq!(page.eval("document.activeElement.value").await, "b/");
    page.press(&tab.repeat(6)).await;
    assert_has(page.text(":focus").await, "b/fixed");
    assert_eq!(page.style(":focus", "outline-style").await, "solid");

    page.press(&enter).await;
    assert_has(page.text("h2:focus").await, "b/fixed");
    page.press(&format!("{tab}{enter}")).await;
    page.wait_until("document.activeElement.textContent === 'Copied'").await;
    page.back().await;
    assert_has(page.text("a:focus").await, "b/fixed");

    let search = page.find("[name=q]").await;
    search.send_keys(&format!("{}av", Key::Control)).await.unwrap();
    assert_eq!(search.prop("value").await.unwrap().unwrap(), before_and_after()[1].cases[2].rerun);
}

#[tokio::test]
async fn a_phone_has_the_answers_on_its_first_screen_and_never_scrolls_sideways() {
    let folder = saved(&before_and_after()[1], &"long".repeat(100));
    let page = Browser::open(folder.path(), PHONE).await;
    assert_has(page.text(".reuse p").await, "After a stop, code keeps running");
    let fits =
        "['a.row', '.reuse p'].every(it => document.querySelector(it).getBoundingClientRect().bottom < innerHeight)";
    assert_eq!(page.eval(fits).await, true);
    for link in
        ["[href='#overview']", "[href='#clauses']", "[href='#tested']", "[href='#cases']", "#case-list a", ".finding a"]
    {
        page.click(link).await;
        let width = page.eval("document.documentElement.scrollWidth").await;
        assert!(width.as_u64().unwrap() <= PHONE.0.into(), "{link} leads to a width of {width}");
    }
}

#[tokio::test]
async fn text_from_a_host_stays_text_and_is_cut_at_a_stated_size() {
    let markup = "</script><img src=x onerror=alert(1)>\u{202e}";
    let mut case = before_and_after()[1].cases[3].clone();
    (case.scenario, case.rerun, case.snapshot_diff) = (format!("{markup}&#?%"), markup.into(), Some(markup.into()));
    (case.changes[0].actual, case.judgement.transcript) = (vec![markup.into()], vec![markup.into()]);
    case.judgement.events[0].text = markup.into();
    let folder = saved(&report([case]), &format!("{markup}{}{markup}", "x".repeat(70_000)));
    let page = Browser::open(folder.path(), DESKTOP).await;
    for link in ["a.row", "#case-list a", ".finding a"] {
        page.click(link).await;
        assert_eq!(page.eval("document.images.length").await, 0);
    }
    page.wait_until("document.querySelector('details[open] pre')").await;
    for part in ["h2", ".command", "dd.actual", ".diff", "#log", "#event-9 summary", "#event-9 pre"] {
        assert_has(page.text(part).await, r"</script><img src=x onerror=alert(1)>\u{202e}");
    }
    let text = page.text("main").await;
    assert_has(&text, "This is the last 64 KiB. The whole log is in mstest@4.5.3/b/broken.log.");
    assert_has(&text, "This event is cut at 32 KiB. The whole history is in mstest@4.5.3/b/broken.jsonl.");
}

#[tokio::test]
async fn a_thousand_cases_on_twelve_targets_can_be_listed_searched_and_opened() {
    let [_, RunReport { cases, .. }] = before_and_after();
    let numbered = |(number, case): (usize, &CaseReport)| CaseReport {
        target: format!("mstest@4.{}.0", number / 84),
        scenario: format!("n/{number:03}"),
        ..case.clone()
    };
    let folder = saved(&report(Vec::from_iter(cases.iter().cycle().take(1000).enumerate().map(numbered))), "log");
    let page = Browser::open(folder.path(), DESKTOP).await;
    assert_eq!(page.texts("a.row .count").await, ["250 cases"; 3]);
    page.click("nav [href='#clauses']").await;
    let is_readable = "document.querySelector('th code').getClientRects().length === 1";
    assert_eq!(page.eval(&format!("{is_readable} && document.documentElement.scrollWidth <= innerWidth")).await, true);
    page.click("nav [href='#cases']").await;
    assert_eq!(page.eval("document.querySelectorAll('#case-list a').length").await, 1000);
    page.click("[name=q]").await;
    page.press("n/996").await;
    page.click("#case-list a").await;
    assert_has(page.text("h2").await, "n/996");
    assert_has(page.text(".finding").await, "known gap drain.end-hooks");
}
