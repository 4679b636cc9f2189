//! Small packages, and a NuGet server on loopback that has one of them.

use std::fs;
use std::io::{self, BufRead, BufReader, Cursor, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::json;
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

/// The server's password, as it stands in a URL.
pub const PASSWORD: &str = "top%40secret";
/// `me:top@secret`.
const AUTHORIZATION: &str = "Authorization: Basic bWU6dG9wQHNlY3JldA==";

/// A package that deploys one file, which holds `ID=MARK`.
pub struct Package {
    id: &'static str,
    version: &'static str,
    mark: &'static str,
    dependency: String,
}

impl Package {
    pub fn new(id: &'static str, version: &'static str, mark: &'static str) -> Package {
        Package { id, version, mark, dependency: String::new() }
    }

    pub fn needs(self, id: &str, version: &str) -> Package {
        Package { dependency: format!(r#"<dependency id="{id}" version="{version}" />"#), ..self }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let Package { id, version, mark, dependency } = self;
        let nuspec = format!(
            "<package><metadata><id>{id}</id><version>{version}</version><authors>a</authors>\
             <description>d</description><dependencies>{dependency}</dependencies></metadata></package>"
        );
        let targets = format!(
            r#"<Project><ItemGroup><None Include="$(MSBuildThisFileDirectory){id}.mark.dll" Link="{id}.mark.dll"
               CopyToOutputDirectory="Always" /></ItemGroup></Project>"#
        );
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, text) in [
            (format!("{id}.nuspec"), nuspec),
            (format!("build/{id}.targets"), targets),
            (format!("build/{id}.mark.dll"), format!("{id}={mark}")),
        ] {
            zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    pub fn save(&self, feed: &Path) -> PathBuf {
        let file = feed.join(format!("{}.{}.nupkg", self.id, self.version));
        fs::create_dir_all(feed).and_then(|()| fs::write(&file, self.bytes())).unwrap();
        file
    }
}

#[derive(Clone)]
pub struct Server {
    port: u16,
    package: Arc<Mutex<Package>>,
}

pub fn serve(package: Package) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server { port: listener.local_addr().unwrap().port(), package: Arc::new(Mutex::new(package)) };
    let handle = server.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let server = server.clone();
            std::thread::spawn(move || server.answer(stream));
        }
    });
    handle
}

impl Server {
    pub fn url(&self, password: &str) -> String {
        format!("http://me:{password}@127.0.0.1:{}/secret-path/index.json", self.port)
    }

    pub fn replace(&self, package: Package) {
        *self.package.lock().unwrap() = package;
    }

    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
        let (status, body) = match self.resource(path) {
            _ if !head.iter().any(|line| line == AUTHORIZATION) => ("401 Unauthorized", Vec::new()),
            Some(body) => ("200 OK", body),
            None => ("404 Not Found", Vec::new()),
        };
        let headers = format!("WWW-Authenticate: Basic\r\nConnection: close\r\nContent-Length: {}", body.len());
        write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n")?;
        stream.write_all(&body)
    }

    fn resource(&self, path: &str) -> Option<Vec<u8>> {
        if path == "/secret-path/index.json" {
            let packages =
                json!({"@id": format!("http://127.0.0.1:{}/", self.port), "@type": "PackageBaseAddress/3.0.0"});
            return Some(json!({"version": "3.0.0", "resources": [packages]}).to_string().into());
        }
        let package = self.package.lock().unwrap();
        match path.strip_prefix(&format!("/{}/", package.id.to_lowercase()))? {
            "index.json" => Some(json!({"versions": [package.version]}).to_string().into()),
            _ => Some(package.bytes()),
        }
    }
}
