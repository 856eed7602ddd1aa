//! Killing a worker at a step of a test's choice: after a git command that writes, after a change
//! that Gitea has made but not yet confirmed, or where a script calls `step NAME`.

use std::{env, fs, path::PathBuf};

use crate::{
    Workspace,
    gitea::Gitea,
    process::{Ran, Signal, on_path},
    proxy::Proxy,
    repository::{write, write_script},
    wait_until,
};

/// Notes a step. At the first that `$MARKS/fatal` numbers or matches, it waits for the kill.
const STEP: &str = r#"echo "$1" >> "$MARKS/steps"
read -r fatal < "$MARKS/fatal"
case $1 in $fatal) ;; *) [ "$(wc -l < "$MARKS/steps")" = "$fatal" ] || exit 0 ;; esac
[ -e "$MARKS/killed" ] || echo "$1" > "$MARKS/reached"
until [ -e "$MARKS/killed" ]; do sleep 0.02; done"#;

/// Calls `kill_at` for each of the `chief` steps, which it must reach. A release check sets `KILLS`,
/// and has it called with every step's number too, until it reaches none.
pub fn at_each_step(chief: &[&str], mut kill_at: impl FnMut(&str) -> Option<String>) {
    for step in chief {
        assert!(kill_at(step).is_some(), "no step is called {step}");
    }
    if env::var_os("KILLS").is_some() {
        let count = (1_u32..).map_while(|number| kill_at(&number.to_string())).count();
        assert!(count >= chief.len());
    }
}

pub struct Kills {
    marks: PathBuf,
    _proxy: Proxy,
}

impl Kills {
    pub fn prepare(gitea: &Gitea, workspace: &mut Workspace) -> Self {
        let (marks, step) = (workspace.path("marks"), workspace.path("bin/step"));
        write_script(&step, STEP);
        write(&marks.join("fatal"), "none\n");
        fs::remove_file(workspace.path("bin/git")).unwrap();
        let git = format!(
            r#"case " $* " in *" update-ref -z --stdin "*)
  {0:?} "$@" | while read -r line; do [ "$line" != "commit: ok" ] || step "git update-ref"; echo "$line"; done; exit
esac
{0:?} "$@"
for word; do case $word in worktree|merge|add|commit|commit-tree|update-ref|reset|push) step "git $word"; break; esac; done"#,
            on_path("git"),
        );
        write_script(&workspace.path("bin/git"), &git);
        let variables = workspace.variables.clone();
        let after_write = move |request: &str| {
            Ran::of(std::process::Command::new(&step).envs(&variables).arg(request), "").ok();
        };
        Self { marks, _proxy: gitea.proxied(workspace, after_write) }
    }

    /// Runs `worker --once` up to the step `fatal`, which is its number or a shell pattern for its
    /// name. Returns that name, unless the worker has ended before.
    pub fn work_until(&self, workspace: &Workspace, fatal: &str) -> Option<String> {
        self.run_until(workspace, &["worker", "--once"], fatal)
    }

    /// The same for any command.
    pub fn run_until(&self, workspace: &Workspace, args: &[&str], fatal: &str) -> Option<String> {
        for mark in ["steps", "reached", "killed"] {
            fs::remove_file(self.marks.join(mark)).ok();
        }
        write(&self.marks.join("fatal"), &format!("{fatal}\n"));
        let mut worker = workspace.start(args);
        let is_reached = || self.marks.join("reached").exists();
        wait_until("the step or the end", || is_reached() || worker.has_ended());
        let step = is_reached().then(|| {
            worker.signal(Signal::SIGKILL);
            worker.wait();
            workspace.mark("reached").trim().to_owned()
        });
        eprintln!("--- killed at {step:?}\n{}", worker.log());
        write(&self.marks.join("killed"), "");
        step
    }
}
