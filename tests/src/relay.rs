//! The real `nightjar-relay`, on loopback.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    http,
    needs::assert_test_is_in,
    process::{Running, built, free_port},
    wait_until,
};

pub struct Relay {
    pub url: String,
    pub process: Option<Running>,
    program: PathBuf,
    pub folder: TempDir,
}

impl Relay {
    pub fn start() -> Self {
        assert_test_is_in(&["services", "desktop"], "The relay");
        Self::of(&built("nightjar-relay"))
    }

    pub fn of(program: &Path) -> Self {
        let url = format!("http://127.0.0.1:{}", free_port());
        let mut relay = Self {
            url,
            process: None,
            program: program.into(),
            folder: tempfile::tempdir().unwrap(),
        };
        relay.restart();
        relay
    }

    pub fn restart(&mut self) {
        self.process = None;
        let mut command = Command::new(&self.program);
        command
            .current_dir(self.folder.path())
            .env_clear()
            .args(["--listen", &self.url["http://".len()..]]);
        self.process.insert(Running::start(&mut command)).wait_for_log("Listening");
    }

    pub fn wait_for_workers(&self, count: usize) {
        wait_until(&format!("{count} workers at the relay"), || {
            http::answer(http::get(&format!("{}/health", self.url))).1["workers"] == count
        });
    }

    /// The address and the secret of the hook for a worker's `key`.
    pub fn pair(&self, key: &str) -> (String, String) {
        let pairing: Value = http::answer(
            http::request(http::Method::POST, &format!("{}/pairings", self.url)).bearer_auth(key),
        )
        .1;
        (
            format!("{}/hooks/{}", self.url, pairing["id"].as_str().unwrap()),
            pairing["secret"].as_str().unwrap().into(),
        )
    }
}

/// As GitHub does. Returns the status.
pub fn deliver(url: &str, secret: &str, body: &str) -> u16 {
    let signature = format!("sha256={}", nightjar_relay::derive(secret, body));
    http::answer(
        http::request(http::Method::POST, url)
            .header("x-hub-signature-256", signature)
            .body(body.to_owned()),
    )
    .0
}
