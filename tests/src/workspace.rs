//! One user's machine: a throwaway HOME and PATH, a Nightjar home, and a repository called `app`.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use reqwest::blocking::RequestBuilder;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    http::{self, Method},
    process::{Ran, Running, built, on_path},
    repository::{Repository, git, init_bare, write, write_script},
    wait_for,
};

/// All that is on the PATH, so that no agent of the real machine's can be found.
const TOOLS: &str =
    "bash cat cp env git git-lfs ls mkdir mv rm setsid sh sleep ssh ssh-keygen touch wc";
/// Nothing listens there, so a request that is not for loopback fails at once.
const NO_INTERNET: &str = "http://127.0.0.1:1";
/// A debug build is slow to read all of the system's.
const ONE_ROOT_CERTIFICATE: &str = "/usr/share/ca-certificates/mozilla/ISRG_Root_X1.crt";

pub struct Workspace {
    pub repo: Repository,
    pub variables: BTreeMap<String, OsString>,
    settings: Value,
    folder: TempDir,
}

impl Workspace {
    /// With a bare repository on disk as its remote.
    pub fn local() -> Self {
        let folder = new_folder();
        let remote = folder.path().join("remote.git");
        init_bare(&remote);
        let remote = remote.to_str().unwrap();
        Self::in_folder(folder, remote, remote)
    }

    /// Another person's machine, with the same remote and the same tracker.
    pub fn teammate(&self, name: &str) -> Self {
        let mut other = Self::local();
        other.variables.extend(
            self.variables
                .get_key_value("FORGE_TOKEN")
                .map(|(name, it)| (name.clone(), it.clone())),
        );
        other.set_variable("USER", name);
        let mut settings = self.settings.clone();
        settings["agents"] = other.settings["agents"].clone();
        other.configure(settings);
        other
    }

    /// Adds a repository with a bare remote of its own.
    pub fn add_repo(&mut self, name: &str, keys: Value) -> Repository {
        let remote = self.path(&format!("{name}.git"));
        init_bare(&remote);
        let mut repo = json!({"name": name, "remote": remote, "pass_env": ["MARKS"]});
        merge(&mut repo, keys);
        self.settings["repos"].as_array_mut().unwrap().push(repo);
        self.configure(json!({}));
        Repository::create(self.path(name), remote.to_str().unwrap().into())
    }

    /// `with_login` is the same remote, in a form that the test itself can push to.
    pub fn with_remote(remote: &str, with_login: &str) -> Self {
        Self::in_folder(new_folder(), remote, with_login)
    }

    fn in_folder(folder: TempDir, remote: &str, with_login: &str) -> Self {
        let path = |name| folder.path().join(name);
        for name in ["bin", "user", "marks", "tmp"] {
            fs::create_dir(path(name)).unwrap();
        }
        TOOLS.split(' ').for_each(|it| symlink(on_path(it), path("bin").join(it)).unwrap());
        let variables = [
            ("HOME", path("user").into()),
            ("PATH", path("bin").into()),
            ("TMPDIR", path("tmp").into()),
            ("MARKS", path("marks").into()),
            ("USER", "tester".into()),
            ("TZ", "UTC".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nonexistent".into()),
            ("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/nonexistent".into()),
            ("HTTPS_PROXY", NO_INTERNET.into()),
            ("NO_PROXY", "127.0.0.1".into()),
            // No name server is ever asked.
            ("RES_OPTIONS", "attempts:0".into()),
            ("SSL_CERT_FILE", ONE_ROOT_CERTIFICATE.into()),
        ];
        write_script(&path("bin/xdg-open"), r#"echo "$1" >> "$MARKS/browsed""#);
        let mut workspace = Self {
            repo: Repository::create(path("checkout"), with_login.into()),
            variables: variables.map(|(name, value)| (name.into(), value)).into(),
            settings: json!({"repos": [{"name": "app", "remote": remote, "pass_env": ["MARKS"]}]}),
            folder,
        };
        workspace.agent(r#"echo "$NIGHTJAR_TASK" > "work-$NIGHTJAR_RUN.txt""#);
        workspace.configure(json!({
            "workspace": {"dashboard_port": 0},
            // No test can pass by waiting for the next poll.
            "defaults": {"agent": "scripted", "poll_interval": 86400},
            "worker": {"sandbox": "off", "min_battery_percent": 0, "min_free_disk_mb": 0},
            "agents": {"scripted": {"command": [workspace.path("agent")]}},
        }));
        workspace
    }

    /// A path in the test's own folder, whose name has a space in it.
    pub fn path(&self, below: &str) -> PathBuf {
        self.folder.path().join(below)
    }

    pub fn home(&self) -> PathBuf {
        self.path("user/.nightjar")
    }

    pub fn settings_file(&self) -> PathBuf {
        self.home().join("workspace.toml")
    }

    pub fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// From now on, each git command adds a line to the mark `arguments`.
    pub fn record_git_arguments(&self) {
        fs::remove_file(self.path("bin/git")).unwrap();
        let recording =
            format!(r#"echo "$@" >> "$MARKS/arguments"; exec {:?} "$@""#, on_path("git"));
        write_script(&self.path("bin/git"), &recording);
    }

    /// Puts one of the machine's tools on the PATH.
    pub fn install(&self, tool: &str) {
        symlink(on_path(tool), self.path("bin").join(tool)).unwrap();
    }

    /// Installs bubblewrap, and lets scripts leave their marks from inside it.
    pub fn allow_sandbox(&mut self) {
        self.install("bwrap");
        self.configure(
            json!({"worker": {"sandbox": "auto", "sandbox_writable": [self.path("marks")]}}),
        );
    }

    /// Merges `changes` into `workspace.toml`.
    pub fn configure(&mut self, changes: Value) {
        merge(&mut self.settings, changes);
        write(&self.settings_file(), &toml::to_string(&self.settings).unwrap());
    }

    pub fn configure_repo(&mut self, changes: Value) {
        merge(&mut self.settings["repos"][0], changes);
        self.configure(json!({}));
    }

    /// As before the first launch.
    pub fn be_new(&self) {
        fs::remove_dir_all(self.home()).unwrap();
    }

    pub fn settings_text(&self) -> String {
        fs::read_to_string(self.settings_file()).unwrap()
    }

    /// Shuts pickup, whatever the time.
    pub fn be_quiet(&mut self) {
        self.configure(json!({"worker": {"schedule": {"blocked": ["00:00-24:00"]}}}));
    }

    /// Sets the user's own git settings.
    pub fn git_config(&self, key: &str, value: impl AsRef<Path>) {
        let mut git = self.command(on_path("git"));
        Ran::of(git.args(["config", "--global", key]).arg(value.as_ref()), "").ok();
    }

    /// Makes a shell script the agent. In it, `hold` leaves the mark `held` and waits for `release`.
    pub fn agent(&self, script: &str) {
        // A repository that the wizard has added does not pass MARKS on.
        let prelude = r#"[ -z "$MARKS" ] || echo "$NIGHTJAR_TASK" >> "$MARKS/starts"
hold() { echo $$ > "$MARKS/held"; until [ -e "$MARKS/released" ]; do sleep 0.05; done; }"#;
        write_script(&self.path("agent"), &format!("{prelude}\n{script}"));
    }

    pub fn release(&self) {
        write(&self.path("marks/released"), "");
    }

    /// Waits for a script to write a line to `$MARKS/<name>`.
    #[track_caller]
    pub fn mark(&self, name: &str) -> String {
        let path = self.path("marks").join(name);
        wait_for(&format!("the mark {name}"), || {
            fs::read_to_string(&path).ok().filter(|text| text.ends_with('\n'))
        })
    }

    /// The tasks that the agent was started on, in order.
    pub fn starts(&self) -> Vec<String> {
        let starts = fs::read_to_string(self.path("marks/starts")).unwrap_or_default();
        starts.lines().map(Into::into).collect()
    }

    pub fn command(&self, program: PathBuf) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("user")).env_clear().envs(&self.variables);
        command
    }

    pub fn nightjar(&self, args: &[&str]) -> Ran {
        self.nightjar_reading("", args)
    }

    pub fn nightjar_reading(&self, input: &str, args: &[&str]) -> Ran {
        Ran::of(self.command(built("nightjar")).args(args), input)
    }

    /// Runs `nightjar backlog` in `folder`, as a person.
    pub fn backlog_in(&self, folder: &Path, args: &[&str]) -> Ran {
        let mut command = self.command(built("nightjar"));
        command.envs(
            ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"]
                .map(|it| (format!("GIT_{it}"), "person")),
        );
        Ran::of(command.current_dir(folder).env("USER", "person").arg("backlog").args(args), "")
    }

    pub fn backlog(&self, args: &[&str]) -> Ran {
        self.backlog_in(&self.repo.checkout, args)
    }

    pub fn start(&self, args: &[&str]) -> Running {
        Running::start(self.command(built("nightjar")).args(args))
    }

    pub fn start_worker(&self) -> Running {
        let worker = self.start(&["worker"]);
        worker.wait_for_log("[schedule] Pickup");
        worker
    }

    /// Runs `worker --once`, and returns its log.
    #[track_caller]
    pub fn work_once(&self) -> String {
        let mut worker = self.start(&["worker", "--once"]);
        assert!(worker.wait().success());
        eprintln!("{}", worker.log());
        worker.log()
    }

    /// Oldest first.
    pub fn runs(&self) -> Vec<Value> {
        let listing = self.nightjar(&["runs", "--json"]).json();
        listing["runs"].as_array().unwrap().iter().rev().cloned().collect()
    }

    #[track_caller]
    pub fn only_run(&self, status: &str) -> Value {
        let runs = self.runs();
        assert!(runs.len() == 1 && runs[0]["status"] == status, "not one {status} run: {runs:#?}");
        runs[0].clone()
    }

    #[track_caller]
    pub fn wait_for_run(&self, id: u32, status: &str) -> Value {
        wait_for(&format!("run {id} to be {status}"), || {
            // A look at the database is far cheaper than a start of the CLI.
            self.stored_status(id).filter(|stored| stored == status)?;
            self.runs().into_iter().find(|run| run["id"] == id && run["status"] == status)
        })
    }

    fn stored_status(&self, id: u32) -> Option<String> {
        let file = self.home().join("state/nightjar.db");
        let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
        database.query_row("SELECT status FROM runs WHERE id = ?", [id], |row| row.get(0)).ok()
    }

    pub fn statuses(&self) -> Vec<String> {
        self.runs().iter().map(|run| run["status"].as_str().unwrap().into()).collect()
    }

    pub fn database(&self) -> Connection {
        Connection::open(self.home().join("state/nightjar.db")).unwrap()
    }

    /// The titles of the notifications that were posted.
    pub fn notices(&self) -> Vec<String> {
        let database = self.database();
        let mut titles = database.prepare("SELECT title FROM notices ORDER BY id").unwrap();
        titles.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// Runs git in Nightjar's own clone.
    #[track_caller]
    pub fn git_in_clone(&self, args: &[&str]) -> String {
        Ran::of(git(&self.home().join("repos/app.git")).args(args), "").ok()
    }

    pub fn queue(&self) -> Value {
        self.nightjar(&["queue", "--json"]).json()
    }

    /// The keys, in pickup order.
    pub fn ready(&self) -> Vec<String> {
        self.queue()["ready"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["key"].as_str().unwrap().into())
            .collect()
    }

    #[track_caller]
    pub fn why_waiting(&self, key: &str) -> String {
        let queue = self.queue();
        let found = queue["waiting"].as_array().unwrap().iter().find(|it| it["key"] == key);
        found.unwrap_or_else(|| panic!("{key} does not wait: {queue:#}"))["reason"]
            .as_str()
            .unwrap()
            .into()
    }

    pub fn api(&self) -> String {
        let file = self.home().join("state/endpoint.json");
        let endpoint: Value =
            wait_for("the API", || serde_json::from_slice(&fs::read(&file).ok()?).ok());
        endpoint["url"].as_str().unwrap().into()
    }

    /// Calls the API as its owner. `route` is below `/api/`.
    pub fn call(&self, method: Method, route: &str, body: Value) -> (u16, Value) {
        http::answer(self.request(method, route).json(&body))
    }

    pub fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let request = http::request(method, &format!("{}/api/{route}", self.api()));
        request.bearer_auth(fs::read_to_string(self.home().join("state/token")).unwrap())
    }

    /// The files of the Nightjar home and the marks that hold `secret`.
    pub fn files_holding(&self, secret: &str) -> String {
        let mut grep = Command::new(on_path("grep"));
        Ran::of(grep.args(["-rlF", "--", secret]).arg(self.home()).arg(self.path("marks")), "")
            .stdout
    }
}

fn new_folder() -> TempDir {
    tempfile::Builder::new().prefix("nightjar test ").tempdir().unwrap()
}

fn merge(into: &mut Value, changes: Value) {
    match changes {
        Value::Object(changes) => {
            changes.into_iter().for_each(|(key, it)| merge(&mut into[key], it))
        }
        other => *into = other,
    }
}
