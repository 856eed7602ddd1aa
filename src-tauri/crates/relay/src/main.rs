//! The `nightjar-relay` program: reads its key and serves the relay.

use std::{
    fs,
    io::{ErrorKind, Write},
    net::SocketAddr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use nightjar_model::text::without_bom;
use tokio::net::TcpSocket;
use uuid::Uuid;

const LEAST_KEY_BYTES: usize = 32;
/// After a restart, every worker connects at once.
const BACKLOG: u32 = 4096;

/// Passes a forge's webhooks on to Nightjar workers. It speaks plain HTTP, so run it behind TLS.
#[derive(Parser)]
#[command(name = "nightjar-relay", version)]
struct Cli {
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:4410")]
    listen: SocketAddr,
    /// All that it keeps. It is made if it is missing
    #[arg(long, value_name = "FILE", default_value = "relay.key")]
    key_file: PathBuf,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Cli { listen, key_file } = Cli::parse();
    let key = key_in(&key_file)
        .with_context(|| format!("the key in {} cannot be used", key_file.display()))?;
    #[cfg(unix)]
    allow_many_connections();
    let socket = if listen.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.set_nodelay(true)?;
    socket
        .bind(listen)
        .with_context(|| format!("{listen} cannot be listened on. Choose another with --listen"))?;
    let listener = socket.listen(BACKLOG)?;
    println!("Listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, nightjar_relay::router(key)).await?)
}

fn key_in(path: &Path) -> Result<String> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        new => writeln!(new?, "{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())?,
    }
    let key = without_bom(&fs::read_to_string(path)?).trim().to_owned();
    ensure!(
        key.len() >= LEAST_KEY_BYTES,
        "it has fewer than {LEAST_KEY_BYTES} characters. Remove the file to have one made"
    );
    Ok(key)
}

/// Raises the limit on open files, which is usually 1,024.
#[cfg(unix)]
fn allow_many_connections() {
    use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
    getrlimit(RLIMIT_NOFILE).and_then(|(_, most)| setrlimit(RLIMIT_NOFILE, most, most)).ok();
}
