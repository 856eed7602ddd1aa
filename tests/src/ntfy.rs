//! A real ntfy server, which keeps its messages while it is down.

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    http,
    needs::assert_test_is_in,
    process::{Tethered, built, free_port},
    wait_until,
};

/// On a public server, the topic is the secret.
pub const TOPIC: &str = "a-topic-that-nobody-guesses";

pub struct Ntfy {
    host: String,
    process: Option<Tethered>,
    folder: TempDir,
}

impl Ntfy {
    pub fn start() -> Self {
        assert_test_is_in(&["services"], "ntfy");
        let host = format!("127.0.0.1:{}", free_port());
        let mut ntfy = Self { host, process: None, folder: tempfile::tempdir().unwrap() };
        ntfy.come_back();
        ntfy
    }

    pub fn go_down(&mut self) {
        self.process = None;
    }

    pub fn come_back(&mut self) {
        let mut serve = Tethered::command("");
        serve.env_clear().arg(built("../tools/ntfy/bin/ntfy"));
        serve.args(["--log-file", "/dev/stdout", "serve", "--listen-http", &self.host]);
        serve.arg("--cache-file").arg(self.folder.path().join("cache.db"));
        self.process = Some(Tethered::start(&mut serve).0);
        wait_until("ntfy", || http::get(&format!("http://{}/v1/health", self.host)).send().is_ok());
    }

    pub fn address(&self) -> String {
        format!("http://{}/{TOPIC}", self.host)
    }

    /// Oldest first.
    pub fn messages(&self) -> Vec<Value> {
        let lines = http::get(&format!("{}/json?poll=1", self.address())).send().unwrap();
        lines.text().unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn titles(&self) -> Vec<String> {
        self.messages().iter().map(|it| it["title"].as_str().unwrap().into()).collect()
    }
}
