//! The usual commands of the build tools whose files are at the top of a repository.

use super::Texts;
use crate::text::without_bom;

pub(super) const READ_FILES: [&str; 3] = ["package.json", "Makefile", "pyproject.toml"];

pub(super) const PIP_INSTALL: &str = "python3 -m venv .venv && .venv/bin/pip install -e . pytest";

/// The file that gives a tool away, its command to install, and its command to test.
type Tool = (&'static str, Option<&'static str>, Option<&'static str>);

pub(super) struct UsualCommands {
    pub installs: Vec<&'static str>,
    pub tests: Option<&'static str>,
}

pub(super) fn usual_commands(has: impl Fn(&str) -> bool, texts: &Texts) -> UsualCommands {
    let text_of = |name: &str| without_bom(texts.get(name).map_or("", String::as_str));
    let package: serde_json::Value =
        serde_json::from_str(text_of("package.json")).unwrap_or_default();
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
    UsualCommands {
        installs: used.iter().filter_map(|(_, install, _)| *install).collect(),
        tests: used.iter().find_map(|(.., test)| *test),
    }
}

/// The folder of the worktree that the tool of this command builds on.
pub(super) fn filled_by(install: &str) -> Option<&'static str> {
    match install.split(' ').next()? {
        "cargo" | "mvn" => Some("target"),
        "npm" | "pnpm" | "yarn" | "bun" => Some("node_modules"),
        "uv" | "python3" => Some(".venv"),
        "mix" => Some("_build"),
        _ => None,
    }
}
