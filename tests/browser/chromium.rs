//! Headless Chromium, driven through ChromeDriver on loopback.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use mtp_conformance::process::{Launch, Process};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};

/// Only a test that is failing waits this long.
const DEADLINE: Duration = Duration::from_secs(60);
const FLAGS: &str = "--headless --disable-gpu --disable-quic --disable-dev-shm-usage --no-first-run --no-proxy-server \
                     --disable-background-networking --disable-component-update --disable-sync";

/// A browser with one page. Its processes end with it.
pub struct Browser {
    pub client: Client,
    _driver: ChromeDriver,
}

struct ChromeDriver {
    _process: Process,
    home: TempDir,
}

fn find_program(variable: &str, names: &[&str]) -> PathBuf {
    let on_path = || names.iter().find_map(|name| which::which(name).ok());
    env::var_os(variable).map(PathBuf::from).or_else(on_path).filter(|path| path.is_file()).unwrap_or_else(|| {
        panic!(
            "these tests need {}: install Chromium and ChromeDriver (on Debian, `apt-get install chromium \
             chromium-driver`), or set {variable} to the program's path",
            names[0]
        )
    })
}

impl ChromeDriver {
    /// Starts one on a free port, and returns that too.
    async fn start() -> (ChromeDriver, u16) {
        let home = TempDir::new().unwrap();
        let launch = Launch::new(find_program("CHROMEDRIVER", &["chromedriver"]), ["--port=0"]);
        let mut command = launch.temporary_files_in(home.path()).command();
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let (process, (_, stdout, _)) = Process::spawn(command).unwrap();
        let mut lines = BufReader::new(stdout.unwrap()).lines();
        loop {
            let line = tokio::time::timeout(DEADLINE, lines.next_line()).await.unwrap().unwrap();
            let line = line.expect("ChromeDriver did not say which port it listens on");
            if let Some((_, port)) = line.split_once("successfully on port ") {
                tokio::spawn(mtp_conformance::process::drain(lines.into_inner(), None));
                return (ChromeDriver { _process: process, home }, port.trim_end_matches('.').parse().unwrap());
            }
        }
    }
}

impl Browser {
    /// Opens a report's page on a screen of this width and height.
    pub async fn open(folder: &Path, (width, height): (u32, u32)) -> Browser {
        let binary = find_program("CHROME", &["chromium", "chromium-browser", "google-chrome"]);
        let (driver, port) = ChromeDriver::start().await;
        let mut args: Vec<String> = FLAGS.split_whitespace().map(String::from).collect();
        args.push(format!("--user-data-dir={}", driver.home.path().join("profile").display()));
        // Chromium does not start as root with its sandbox on. The folder is ours, so its owner is this user.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&driver.home.path().metadata().unwrap()) == 0 {
            args.push("--no-sandbox".to_owned());
        }
        let screen = json!({ "deviceMetrics": { "width": width, "height": height, "mobile": false, "touch": false } });
        let options = json!({ "binary": binary, "args": args, "mobileEmulation": screen });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities([("goog:chromeOptions".to_owned(), options)].into_iter().collect());
        let client = builder.connect(&format!("http://127.0.0.1:{port}")).await;
        let browser = Browser {
            client: client.expect("Chromium did not start: ChromeDriver must be of its version"),
            _driver: driver,
        };
        browser.client.goto(&format!("file://{}/index.html", folder.display())).await.unwrap();
        browser.wait_for_view().await;
        browser
    }

    pub async fn eval(&self, expression: &str) -> Value {
        self.client.execute(&format!("return {expression}"), vec![]).await.unwrap()
    }

    pub async fn wait_until(&self, condition: &str) {
        let script = format!("const check = () => ({condition}) ? arguments[0]() : setTimeout(check, 5); check()");
        self.client.execute_async(&script, vec![]).await.unwrap_or_else(|error| panic!("{condition}: {error}"));
    }

    /// Waits until the page shows what its address says.
    pub async fn wait_for_view(&self) {
        self.wait_until("document.body.dataset.shown === location.hash").await;
    }

    pub async fn find(&self, selector: &str) -> Element {
        self.client.find(Locator::Css(selector)).await.unwrap_or_else(|error| panic!("{selector}: {error}"))
    }

    pub async fn click(&self, selector: &str) {
        self.find(selector).await.click().await.unwrap_or_else(|error| panic!("{selector}: {error}"));
        self.wait_for_view().await;
    }

    pub async fn back(&self) {
        self.client.back().await.unwrap();
        self.wait_for_view().await;
    }

    pub async fn reload(&self) {
        self.client.refresh().await.unwrap();
        self.wait_for_view().await;
    }

    /// Presses these keys one by one, wherever the focus is.
    pub async fn press(&self, keys: &str) {
        let presses = keys.chars().flat_map(|value| [KeyAction::Down { value }, KeyAction::Up { value }]);
        self.client.perform_actions(presses.fold(KeyActions::new("keys".into()), KeyActions::then)).await.unwrap();
        self.wait_for_view().await;
    }

    /// The text of each match that can be seen.
    pub async fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(
            self.eval(&format!("{all}.filter(it => it.checkVisibility()).map(it => it.textContent)")).await,
        )
        .unwrap()
    }

    pub async fn text(&self, selector: &str) -> String {
        self.texts(selector).await.join("\n")
    }

    pub async fn style(&self, selector: &str, property: &str) -> String {
        self.find(selector).await.css_value(property).await.unwrap()
    }
}
