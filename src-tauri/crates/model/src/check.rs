//! What the wizard and the doctor find out, and what can be guessed about a repository.

use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Check {
    pub subject: Subject,
    pub title: String,
    pub verdict: Verdict,
    /// What was found, or the cause and its remedy.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Settings,
    Agent,
    Sandbox,
    Keychain,
    Alerts,
    Token,
    #[strum(to_string = "Read the repository")]
    Read,
    #[strum(to_string = "Commit unattended")]
    Commit,
    Conventions,
    #[strum(to_string = "Push unattended")]
    Push,
    #[strum(to_string = "Open pull requests")]
    Forge,
    #[strum(to_string = "Find tickets")]
    Tickets,
    #[strum(to_string = "Who directs the agent")]
    Trust,
    #[strum(to_string = "Instant events")]
    Events,
    #[strum(to_string = "Licence")]
    License,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
}

impl Subject {
    pub fn is(self, verdict: Verdict, detail: impl ToString) -> Check {
        Check { subject: self, title: self.to_string(), verdict, detail: detail.to_string() }
    }

    pub fn judged(self, finding: Result<impl ToString, impl ToString>) -> Check {
        finding.map_or_else(|cause| self.is(Verdict::Fail, cause), |it| self.is(Verdict::Pass, it))
    }
}

/// The files at the top of a repository that `likely_commands` reads.
pub const TELLING_FILES: [&str; 3] = ["package.json", "Makefile", "pyproject.toml"];

const PIP_INSTALL: &str = "python3 -m venv .venv && .venv/bin/pip install -e . pytest";

/// The file that gives a tool away, its command to install, and its command to test.
type Tool = (&'static str, Option<&'static str>, Option<&'static str>);

#[derive(Debug, Default, PartialEq, Eq)]
pub struct LikelyCommands {
    /// They install dependencies before the agent starts, because a worktree has none.
    pub setup: Vec<&'static str>,
    pub verify: Option<&'static str>,
    /// The folders that they fill, and that are worth keeping for the next run.
    pub caches: Vec<&'static str>,
}

/// The commands that most likely prepare and test a project, from the files at its top.
pub fn likely_commands(
    has: impl Fn(&str) -> bool,
    text_of: impl Fn(&str) -> String,
) -> LikelyCommands {
    let package: serde_json::Value =
        serde_json::from_str(crate::text::without_bom(&text_of("package.json")))
            .unwrap_or_default();
    let has_script =
        package["scripts"]["test"].as_str().is_some_and(|it| !it.contains("no test specified"));
    let has_target = text_of("Makefile").lines().any(|line| line.starts_with("test:"));
    // Many a pyproject.toml holds only the settings of tools, and pip cannot install it.
    let is_package = text_of("pyproject.toml")
        .lines()
        .any(|it| ["[project]", "[build-system]"].contains(&it.trim()));

    // Of each ecosystem, the first tool whose file is there counts.
    let script = |command| Some(command).filter(|_| has_script);
    let ecosystems: [&[Tool]; 7] = [
        &[("Cargo.toml", Some("cargo fetch"), Some("cargo test"))],
        &[("go.mod", Some("go mod download"), Some("go test ./..."))],
        &[
            ("pnpm-lock.yaml", Some("pnpm install --frozen-lockfile"), script("pnpm test")),
            ("yarn.lock", Some("yarn install"), script("yarn test")),
            ("bun.lock", Some("bun install"), script("bun run test")),
            ("package-lock.json", Some("npm ci"), script("npm test")),
            ("package.json", Some("npm install"), script("npm test")),
        ],
        &[("Makefile", None, has_target.then_some("make test"))],
        &[
            ("uv.lock", Some("uv sync"), Some("uv run pytest")),
            ("poetry.lock", Some("poetry install"), Some("poetry run pytest")),
            match is_package {
                true => ("pyproject.toml", Some(PIP_INSTALL), Some(".venv/bin/pytest")),
                false => ("pyproject.toml", None, Some("pytest")),
            },
        ],
        &[
            ("gradlew", Some("./gradlew testClasses"), Some("./gradlew test")),
            ("pom.xml", Some("mvn --batch-mode test-compile"), Some("mvn --batch-mode test")),
        ],
        &[("mix.exs", Some("mix deps.get"), Some("mix test"))],
    ];
    let used: Vec<_> =
        ecosystems.iter().filter_map(|tools| tools.iter().find(|(file, ..)| has(file))).collect();
    LikelyCommands {
        setup: used.iter().filter_map(|(_, install, _)| *install).collect(),
        verify: used.iter().find_map(|(.., test)| *test),
        caches: used.iter().filter_map(|(_, install, _)| filled_by((*install)?)).collect(),
    }
}

/// The folder of the worktree that the tool of this command builds on.
fn filled_by(install: &str) -> Option<&'static str> {
    match install.split(' ').take(2).collect::<Vec<_>>()[..] {
        ["cargo" | "mvn", _] => Some("target"),
        ["npm" | "pnpm" | "yarn" | "bun", _] => Some("node_modules"),
        ["uv" | "python3", _] => Some(".venv"),
        ["mix", _] => Some("_build"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_suggests(files: &[(&str, &str)], setup: &[&str], verify: Option<&str>) {
        let find = |name: &str| files.iter().find(|(file, _)| *file == name);
        let text_of = |name: &str| find(name).map_or("", |it| it.1).into();
        let likely = likely_commands(|name| find(name).is_some(), text_of);
        assert_eq!((&likely.setup[..], likely.verify), (setup, verify), "{files:?}");
    }

    #[test]
    fn installing_is_set_up_and_testing_is_the_check() {
        let package = ("package.json", r#"{"scripts": {"test": "vitest"}}"#);
        for (lock, install, test) in [
            ("package-lock.json", "npm ci", "npm test"),
            ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"),
            ("yarn.lock", "yarn install", "yarn test"),
            ("bun.lock", "bun install", "bun run test"),
            ("README.md", "npm install", "npm test"),
        ] {
            assert_suggests(&[package, (lock, "")], &[install], Some(test));
        }
        for (file, install, test) in [
            ("go.mod", "go mod download", "go test ./..."),
            ("uv.lock", "uv sync", "uv run pytest"),
            ("poetry.lock", "poetry install", "poetry run pytest"),
            ("pyproject.toml", PIP_INSTALL, ".venv/bin/pytest"),
            ("gradlew", "./gradlew testClasses", "./gradlew test"),
            ("pom.xml", "mvn --batch-mode test-compile", "mvn --batch-mode test"),
            ("mix.exs", "mix deps.get", "mix test"),
        ] {
            assert_suggests(&[(file, "[project]\r\n")], &[install], Some(test));
        }
        let both = [package, ("Cargo.toml", "")];
        assert_suggests(&both, &["cargo fetch", "npm install"], Some("cargo test"));
    }

    #[test]
    fn the_folders_that_a_tool_builds_on_are_caches() {
        let caches = |files: &str| {
            likely_commands(|it| files.split(' ').any(|file| file == it), |_| String::new()).caches
        };
        assert_eq!(caches("Cargo.toml package.json uv.lock"), ["target", "node_modules", ".venv"]);
        assert!(caches("go.mod").is_empty());
    }

    #[test]
    fn only_a_command_that_can_work_is_suggested() {
        let unused =
            ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\""}}"#);
        assert_suggests(&[unused, ("Makefile", "all:\r\n")], &["npm install"], None);
        assert_suggests(&[("Makefile", "all:\r\ntest: all\r\n")], &[], Some("make test"));
        assert_suggests(&[("pyproject.toml", "[tool.ruff]")], &[], Some("pytest"));
    }
}
