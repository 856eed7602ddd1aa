//! What a command of a CI file is for. Only known kinds count, so nothing that publishes or deploys
//! is ever suggested.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Install,
    PipInstall,
    Test,
    /// Any other check, such as a linter or a build.
    Lint,
}

const TEST_WORDS: [&str; 4] = ["test", "tests", "spec", "unit"];
const LINT_WORDS: [&str; 8] =
    ["lint", "check", "typecheck", "types", "tsc", "vet", "build", "compile"];
/// A task with one of these changes files, never ends, needs a browser or reaches outside.
const UNFIT_WORDS: [&str; 14] = [
    "fix", "write", "update", "watch", "e2e", "bench", "docker", "image", "deploy", "publish",
    "release", "push", "upload", "install",
];

impl Purpose {
    pub(super) fn of(line: &str) -> Option<Self> {
        Self::of_words(&Vec::from_iter(line.split_whitespace()))
    }

    fn of_words(words: &[&str]) -> Option<Self> {
        let has = |word: &str| words.contains(&word);
        let only_reports = (has("--check") || has("--check-formatted")).then_some(Self::Lint);
        match words {
            _ if ["--fix", "--write", "--watch", "-g", "--global"].into_iter().any(has) => None,
            ["npm", "ci" | "install", options @ ..]
            | [
                "pnpm" | "yarn" | "bun" | "bundle" | "composer" | "poetry",
                "install",
                options @ ..,
            ]
            | ["uv", "sync", options @ ..] => {
                options.iter().all(|it| it.starts_with('-')).then_some(Self::Install)
            }
            ["yarn"] => Some(Self::Install),
            ["pip" | "pip3", "install", wanted @ ..] => {
                let is_pip_itself = |it: &&str| ["pip", "--upgrade", "-U"].contains(it);
                (!wanted.iter().all(is_pip_itself)).then_some(Self::PipInstall)
            }
            ["python" | "python3", "-m", tool @ ..]
            | ["uv" | "poetry", "run", tool @ ..]
            | ["bundle" | "pnpm", "exec", tool @ ..]
            | ["npx", tool @ ..] => Self::of_words(tool),
            ["npm" | "pnpm" | "yarn" | "bun", "run", task, ..] => Self::of_task(task),
            ["npm" | "pnpm" | "yarn" | "composer", task, ..] => Self::of_task(task),
            ["cargo", "test" | "nextest", ..]
            | ["go" | "mix" | "dotnet" | "bun" | "deno", "test", ..]
            | ["pytest" | "unittest" | "rspec" | "vitest" | "jest", ..] => Some(Self::Test),
            ["cargo", "clippy", ..]
            | ["go", "vet", ..]
            | ["ruff", "check", ..]
            | ["golangci-lint", "run", ..]
            | ["mypy" | "flake8" | "pylint" | "eslint" | "tsc" | "rubocop", ..] => Some(Self::Lint),
            ["cargo", "fmt", ..] | ["ruff" | "mix", "format", ..] | ["black" | "prettier", ..] => {
                only_reports
            }
            ["mvn" | "./mvnw" | "./gradlew", tasks @ ..] => {
                let tests = ["test", "verify", "check", "build"].into_iter().any(has);
                (tests && !tasks.iter().any(|it| is_unfit(it))).then_some(Self::Test)
            }
            ["make" | "just" | "rake", tasks @ ..] => Self::of_task(&tasks.join(" ")),
            [script, ..] if script.contains('/') && !script.starts_with(['/', '~']) => {
                Self::of_task(&words.join(" "))
            }
            _ => None,
        }
    }

    /// A script or a target of the project's own, by the words in its name.
    fn of_task(name: &str) -> Option<Self> {
        match name {
            _ if is_unfit(name) => None,
            _ if has_one_of(name, &TEST_WORDS) => Some(Self::Test),
            _ if has_one_of(name, &LINT_WORDS) => Some(Self::Lint),
            _ => has_one_of(name, &["ci"]).then_some(Self::Test),
        }
    }
}

fn is_unfit(name: &str) -> bool {
    has_one_of(name, &UNFIT_WORDS)
}

fn has_one_of(name: &str, words: &[&str]) -> bool {
    name.split(|c: char| !c.is_ascii_alphanumeric()).any(|it| words.contains(&it))
}

#[cfg(test)]
mod tests {
    use super::{Purpose::*, *};

    #[test]
    fn only_what_installs_or_checks_has_a_purpose() {
        for (lines, purpose) in [
            ("npm ci, yarn, pnpm install --frozen-lockfile, uv sync --dev", Some(Install)),
            ("pip install -r a.txt, python -m pip install -e .[test]", Some(PipInstall)),
            ("npm test, yarn test:unit, cargo test --all, uv run pytest -q", Some(Test)),
            ("make test, ./dev test, make ci, scripts/run-tests.sh, mvn -B verify", Some(Test)),
            (
                "npm run lint, npm run format:check, npx tsc --noEmit, make build, ci/lint",
                Some(Lint),
            ),
            ("cargo fmt --all -- --check, ruff check ., go vet ./...", Some(Lint)),
            ("npm publish, npm run deploy, make test release, mvn verify deploy", None),
            ("cargo fmt, black ., npm run lint:fix, ruff check --fix, npm run test:e2e", None),
            ("npm install -g pnpm, npm install left-pad, pip install --upgrade pip", None),
            ("sudo make test, /usr/bin/test -e a, cargo +nightly test, echo test, make", None),
        ] {
            for line in lines.split(", ") {
                assert_eq!(Purpose::of(line), purpose, "{line}");
            }
        }
    }
}
