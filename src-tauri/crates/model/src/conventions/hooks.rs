//! The commit hooks that a repository keeps among its own files.
//!
//! Their managers install them into a clone's settings, which nothing in a worktree may change. So
//! Nightjar runs them as commands.

/// Where set-up installs a project's own tools.
const WITH_OWN_TOOLS: &str = "PATH=\"$PWD/node_modules/.bin:$PWD/.venv/bin:$PATH\"";

/// Each is a shell command.
#[derive(Debug, Default)]
pub struct Hooks {
    pub manager: Option<&'static str>,
    /// It checks, and may fix, what is staged.
    pub before_commit: Option<String>,
    /// It checks a message, whose file is to be added as its last word.
    pub of_message: Option<String>,
    /// It downloads what the hooks need.
    pub install: Option<String>,
}

impl Hooks {
    pub(super) fn of(has: impl Fn(&str) -> bool) -> Self {
        let command = |line: &str| Some(format!("{WITH_OWN_TOOLS} {line}"));
        let scripts = |manager, folder: &str, shell: &str| {
            let run = |name| {
                Some(format!("{folder}/{name}"))
                    .filter(|it| has(it))
                    .and_then(|it| command(&format!("{shell}{it}")))
            };
            let (before_commit, of_message) = (run("pre-commit"), run("commit-msg"));
            (before_commit.is_some() || of_message.is_some()).then_some(Self {
                manager: Some(manager),
                before_commit,
                of_message,
                install: None,
            })
        };
        let pre_commit = has(".pre-commit-config.yaml").then(|| Self {
            manager: Some("pre-commit"),
            before_commit: command("pre-commit run"),
            of_message: command("pre-commit run --hook-stage commit-msg --commit-msg-filename"),
            install: command("pre-commit install-hooks"),
        });
        let names =
            ["yml", "yaml", "toml", "json"].map(|extension| format!("lefthook.{extension}"));
        let lefthook =
            names.iter().any(|name| has(name) || has(&format!(".{name}"))).then(|| Self {
                manager: Some("lefthook"),
                before_commit: command("lefthook run pre-commit"),
                of_message: command("lefthook run commit-msg"),
                install: None,
            });
        let husky = scripts("husky", ".husky", "sh -e ");
        husky
            .or(lefthook)
            .or(pre_commit)
            .or(scripts(".githooks", ".githooks", ""))
            .unwrap_or_default()
    }

    /// One of these commands, as a person would type it.
    pub fn as_typed(command: &str) -> &str {
        command.strip_prefix(WITH_OWN_TOOLS).map_or(command, str::trim_start)
    }
}
