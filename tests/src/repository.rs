//! The repository as its people see it: a checkout that writes to the remote and reads from it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::process::{Ran, on_path};

/// Neither `main` nor `master`, so that nothing passes by guessing.
pub const DEFAULT_BRANCH: &str = "trunk";

pub struct Repository {
    pub checkout: PathBuf,
    pub address: String,
}

impl Repository {
    /// Pushes a first commit to the empty remote at `address`.
    pub fn create(checkout: PathBuf, address: String) -> Self {
        fs::create_dir_all(&checkout).unwrap();
        let repository = Self { checkout, address };
        repository.git(&["init", "--initial-branch", DEFAULT_BRANCH]);
        repository.commit(&[("README.md", "# App\n"), ("backlog/ROADMAP.md", "# Roadmap\n")]);
        repository
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::of(git(&self.checkout).args(args), "").ok()
    }

    /// Commits to the default branch, and pushes.
    pub fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, text)| write(&self.checkout.join(path), text));
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", "Edit"]);
        self.push("HEAD");
    }

    /// Commits to `branch`, as the remote has it or else from the default branch, and pushes.
    pub fn commit_on(&self, branch: &str, files: &[(&str, &str)]) {
        let start = if self.branches().iter().any(|it| it == branch) {
            self.fetched(branch)
        } else {
            "HEAD".into()
        };
        self.git(&["switch", "--force-create", branch, &start]);
        self.commit(files);
        self.git(&["switch", DEFAULT_BRANCH]);
    }

    pub fn task(&self, slug: &str, text: &str) {
        self.commit(&[(&format!("backlog/todo/{slug}.md"), text)]);
    }

    pub fn push(&self, refspec: &str) {
        self.git(&["push", &self.address, refspec]);
    }

    pub fn merge(&self, branch: &str) {
        self.git(&["merge", "--no-edit", &self.fetched(branch)]);
        self.push("HEAD");
    }

    pub fn branches(&self) -> Vec<String> {
        let listing = self.git(&["ls-remote", "--heads", &self.address]);
        listing.lines().map(|line| line.split_once("refs/heads/").unwrap().1.into()).collect()
    }

    #[track_caller]
    pub fn file(&self, branch: &str, path: &str) -> String {
        self.git(&["show", &format!("{}:{path}", self.fetched(branch))])
    }

    pub fn files(&self, branch: &str) -> Vec<String> {
        let listing = self.git(&["ls-tree", "-rz", "--name-only", &self.fetched(branch)]);
        listing.split_terminator('\0').map(Into::into).collect()
    }

    /// The commits that `branch` adds, oldest first, each in git's `format`.
    pub fn log(&self, branch: &str, format: &str) -> Vec<String> {
        let range = format!("HEAD..{}", self.fetched(branch));
        let log = self.git(&["log", "--reverse", &format!("--format={format}"), &range]);
        log.lines().map(Into::into).collect()
    }

    /// The commit that the remote has for `branch`.
    #[track_caller]
    pub fn fetched(&self, branch: &str) -> String {
        self.git(&["fetch", &self.address, &format!("refs/heads/{branch}")]);
        self.git(&["rev-parse", "FETCH_HEAD"]).trim().into()
    }
}

/// Git with nobody's settings.
pub fn git(folder: &Path) -> Command {
    let mut git = Command::new(on_path("git"));
    git.current_dir(folder).env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
    // A fresher task goes first, and no test's order may rest on the second that it ran in.
    git.env("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z");
    git.args(["-c", "maintenance.auto=false"]);
    git.args(["-c", "user.name=Author", "-c", "user.email=author@example.com"]);
    git
}

pub fn init_bare(path: &Path) {
    fs::create_dir_all(path).unwrap();
    Ran::of(git(path).args(["init", "--bare", "--initial-branch", DEFAULT_BRANCH]), "").ok();
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn copy_program(from: &Path, to: &Path) {
    install_program(from, to, "");
}

/// By another process. If this one wrote it, a child that another test starts meanwhile would
/// hold the file open until its own `exec`, and running it would fail with "Text file busy".
fn install_program(from: &Path, to: &Path, input: &str) {
    Ran::of(Command::new("install").arg("-D").args([from, to]), input).ok();
}

pub fn write_script(path: &Path, body: &str) {
    install_program(Path::new("/dev/stdin"), path, &format!("#!/bin/sh\nset -e\n{body}\n"));
}
