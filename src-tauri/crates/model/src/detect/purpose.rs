//! What a command of a CI file is for. Only known tools count, and tasks that are named as checks.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Install,
    PipInstall,
    Test,
    /// Any other check, such as a linter or a build.
    Lint,
}

const TEST_WORDS: &str = "test tests spec unit";
const LINT_WORDS: &str = "lint check typecheck types tsc vet build compile";
/// A task or a job with one of these in its name reaches outside.
const SHIPPING_WORDS: &str =
    "deploy publish release rollout ship provision push upload pages prod production staging";
/// A task with one of these changes files or data, never ends, or needs a browser or a container.
const UNFIT_WORDS: &str =
    "fix write update install migrate reset seed watch e2e bench docker image";
/// With one of these a command changes files, never ends, or passes without checking anything.
const UNFIT_OPTIONS: &str = "--fix --write --watch -g --global --no-run --list --collect-only \
                             --exit-zero -DskipTests -x=test --help --version";
/// Scripts whose first argument names a task, as in `./dev test`.
const TASK_RUNNERS: &str = "dev run x do task tasks manage";
/// The options of JavaScript's package managers that choose a package, and have a value.
const PACKAGE_OPTIONS: &str = "--filter -F --workspace --prefix --dir -C --cwd";

impl Purpose {
    pub(super) fn of(line: &str) -> Option<Self> {
        let line = line.replace(" -x test", " -x=test");
        let words = Vec::from_iter(line.split_whitespace());
        Self::of_words(&words).filter(|_| !words.iter().any(|it| is_among(it, UNFIT_OPTIONS)))
    }

    fn of_words(words: &[&str]) -> Option<Self> {
        let has = |word: &str| words.contains(&word);
        let only_reports = (has("--check") || has("--check-formatted")).then_some(Self::Lint);
        match words {
            ["npm", "ci" | "install", options @ ..]
            | ["pnpm" | "yarn" | "bun" | "bundle" | "composer", "install", options @ ..] => {
                options.iter().all(|it| it.starts_with('-')).then_some(Self::Install)
            }
            ["yarn"] | ["poetry", "install", ..] | ["uv", "sync", ..] => Some(Self::Install),
            ["pip" | "pip3", "install", wanted @ ..] => {
                let is_pip_itself = |it: &&str| is_among(it, "pip --upgrade -U");
                (!wanted.iter().all(is_pip_itself)).then_some(Self::PipInstall)
            }
            ["python" | "python3", "-m", tool @ ..]
            | ["uv" | "poetry", "run", tool @ ..]
            | ["bundle" | "pnpm", "exec", tool @ ..]
            | ["npx", tool @ ..] => Self::of_words(after_options(tool)),
            ["python" | "python3" | "sh" | "bash", script, rest @ ..] => {
                Self::of_script(script, rest)
            }
            ["npm" | "pnpm" | "yarn" | "bun" | "composer", rest @ ..] => {
                match after_options(rest) {
                    ["run", task, ..] => Self::of_task(task),
                    // Alone, `ci` installs.
                    ["ci", ..] | [] => None,
                    [task, ..] => Self::of_task(task),
                }
            }
            ["cargo", "test", ..]
            | ["cargo", "nextest", "run", ..]
            | ["go" | "mix" | "dotnet" | "deno", "test", ..]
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
            ["make" | "just" | "rake", rest @ ..] => {
                let tasks = rest.iter().filter(|it| !it.starts_with('-') && !it.contains('='));
                let purposes: Vec<_> = tasks.map(|it| Self::of_task(it)).collect::<Option<_>>()?;
                purposes.into_iter().min_by_key(|it| *it != Self::Test)
            }
            [script, rest @ ..] if script.contains('/') => Self::of_script(script, rest),
            _ => None,
        }
    }

    /// A script of the project's own. The folder that it is in says nothing.
    fn of_script(path: &str, arguments: &[&str]) -> Option<Self> {
        let name = path.rsplit('/').next()?.split('.').next()?;
        match arguments {
            _ if path.starts_with(['/', '~', '-']) || arguments.iter().any(|it| is_unfit(it)) => {
                None
            }
            [task, ..] if is_among(name, TASK_RUNNERS) => Self::of_task(task),
            _ => Self::of_task(name),
        }
    }

    fn of_task(name: &str) -> Option<Self> {
        match name {
            _ if is_unfit(name) => None,
            _ if has_one_of(name, TEST_WORDS) || name == "ci" => Some(Self::Test),
            _ => has_one_of(name, LINT_WORDS).then_some(Self::Lint),
        }
    }
}

/// Whether the name of a task, a job or a stage says that it publishes or deploys.
pub(super) fn ships(name: &str) -> bool {
    has_one_of(name, SHIPPING_WORDS)
}

fn is_unfit(name: &str) -> bool {
    ships(name) || has_one_of(name, UNFIT_WORDS)
}

fn after_options<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    match words {
        [option, _, rest @ ..] if is_among(option, PACKAGE_OPTIONS) => after_options(rest),
        [option, rest @ ..] if option.starts_with('-') => after_options(rest),
        _ => words,
    }
}

fn has_one_of(name: &str, words: &str) -> bool {
    name.to_lowercase().split(|c: char| !c.is_ascii_alphanumeric()).any(|it| is_among(it, words))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

#[cfg(test)]
mod tests {
    use super::{Purpose::*, *};

    #[test]
    fn only_what_installs_or_checks_has_a_purpose() {
        for (lines, purpose) in [
            (
                "npm ci, yarn, pnpm install --frozen-lockfile, poetry install --with test",
                Some(Install),
            ),
            ("pip install -r a.txt, python -m pip install -e .[test]", Some(PipInstall)),
            (
                "npm test, yarn test:unit, cargo test --release, uv run --locked pytest -x",
                Some(Test),
            ),
            (
                "make lint test, ./dev test, make ci, scripts/run-tests.sh, mvn -B verify",
                Some(Test),
            ),
            ("python manage.py test, pnpm --filter web test, bun test, bash test.sh", Some(Test)),
            ("npm run lint, npm run format:check, npx tsc --noEmit, pnpm -r build", Some(Lint)),
            ("cargo fmt --all -- --check, ruff check ., go vet ./..., ci/lint", Some(Lint)),
            ("npm publish, npm run deploy, make test release, mvn verify deploy", None),
            ("./ci/rollout.sh, ./build/provision.sh, ci/notify.sh test, ./build.sh prod", None),
            ("make db-reset ENV=test, make build announce, python manage.py migrate", None),
            ("cargo test --no-run, pytest --collect-only, ./gradlew build -x test", None),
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
