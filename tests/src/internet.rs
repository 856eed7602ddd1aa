//! A stand-in for the internet: a company's proxy, behind which made-up names lead to servers on loopback.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, BufRead, BufReader, Write},
    net::{Shutdown, TcpListener, TcpStream},
    path::PathBuf,
    sync::{Arc, Mutex},
    thread,
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
};

use crate::{
    Workspace,
    server::{Port, Server},
};

/// What the host `private.test` wants as its `Authorization`, after `Bearer`.
pub const REGISTRY_TOKEN: &str = "registry-token-0123456789";

/// Any name is a web server with the files of `folder/NAME`, unless it is `model.test`.
pub struct Internet {
    pub folder: PathBuf,
    shared: Arc<Shared>,
    _files: Server,
}

struct Shared {
    files: String,
    model: Mutex<String>,
    asked_for: Mutex<BTreeSet<String>>,
}

impl Internet {
    /// Makes it the workspace's proxy.
    pub fn start(workspace: &mut Workspace) -> Self {
        let port = Port::open();
        let shared = Arc::new(Shared {
            files: port.host.clone(),
            model: Mutex::default(),
            asked_for: Mutex::default(),
        });
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
            workspace.set_variable(name, format!("http://{}", listener.local_addr().unwrap()));
        }
        let serving = shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let shared = serving.clone();
                thread::spawn(move || pass_on(client, &shared));
            }
        });
        let folder = workspace.path("internet");
        let root = folder.clone();
        let files = Router::new()
            .fallback(async move |uri: Uri, headers: HeaderMap| file(root, &uri, &headers));
        Self { folder, shared, _files: port.serve(files) }
    }

    /// Has `model.test` lead to the server at `url`.
    pub fn serve_model(&self, url: &str) {
        *self.shared.model.lock().unwrap() = url.trim_start_matches("http://").into();
    }

    pub fn hosts_asked_for(&self) -> Vec<String> {
        self.shared.asked_for.lock().unwrap().iter().cloned().collect()
    }
}

fn pass_on(mut client: TcpStream, shared: &Shared) -> io::Result<u64> {
    let mut from_client = BufReader::new(client.try_clone()?);
    let mut first = String::new();
    from_client.read_line(&mut first)?;
    let [method, target, version] = first.split(' ').collect::<Vec<_>>()[..] else { return Ok(0) };
    let uri: Uri = target.parse().unwrap();
    shared.asked_for.lock().unwrap().insert(uri.host().unwrap().into());
    let is_model = uri.host() == Some("model.test");
    let mut server = TcpStream::connect(if is_model {
        shared.model.lock().unwrap().clone()
    } else {
        shared.files.clone()
    })?;
    if method == "CONNECT" {
        (&mut from_client).lines().map_while(Result::ok).find(String::is_empty);
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    } else {
        write!(server, "{method} {} {version}", uri.path_and_query().unwrap())?;
    }
    let mut to_server = server.try_clone()?;
    thread::spawn(move || {
        io::copy(&mut from_client, &mut to_server).ok();
        to_server.shutdown(Shutdown::Write)
    });
    let sent = io::copy(&mut server, &mut client);
    client.shutdown(Shutdown::Both).and(sent)
}

fn file(
    root: PathBuf,
    uri: &Uri,
    headers: &HeaderMap,
) -> (StatusCode, [(&'static str, &'static str); 1], Vec<u8>) {
    let header = |name| headers.get(name).map_or("", |it| it.to_str().unwrap());
    let host = header("host").split(':').next().unwrap();
    let (page, kind) = if uri.path().ends_with('/') {
        ("index.html", "text/html")
    } else {
        ("", "application/octet-stream")
    };
    let (status, body) = match fs::read(root.join(format!("{host}{}{page}", uri.path()))) {
        _ if host == "private.test" && !header("authorization").ends_with(REGISTRY_TOKEN) => {
            (StatusCode::UNAUTHORIZED, Vec::new())
        }
        Ok(content) => (StatusCode::OK, content),
        Err(_) => (StatusCode::NOT_FOUND, Vec::new()),
    };
    (status, [("content-type", kind)], body)
}
