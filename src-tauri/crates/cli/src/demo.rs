//! `demo`: real runs of the sample tasks, in the terminal.

use std::{
    io::{self, IsTerminal},
    sync::Arc,
};

use anyhow::{Result, ensure};
use nightjar_demo::{Demo, stand_in::Pace};
use nightjar_exec::Environment;
use nightjar_worker::{Context, Control, History, Home, Mode, RunFilter, SystemClock};

use crate::{output, reports, work};

const INTRODUCTION: &str = "\
A throwaway repository with a few tasks goes through real runs: claim, worktree, agent,
checks, commit, push. The agent is a built-in stand-in that calls no model and costs nothing.
";

/// `own_home` is only named, as the place for the user's real settings.
pub(crate) async fn run(own_home: &Home, keep: bool) -> Result<()> {
    let folder =
        tempfile::Builder::new().prefix("nightjar-demo-").disable_cleanup(keep).tempdir()?;
    let pace = Pace::slow_if(io::stdout().is_terminal());
    let Demo { home, repository, environment } =
        Demo::create(folder.path(), Environment::inherited(), pace).await?;
    output::heading("Nightjar demo")?;
    output::line(INTRODUCTION)?;

    let context = Context::open(home.clone(), environment, Arc::new(SystemClock))?;
    work::in_terminal(context.clone(), Mode::Once).await?;

    let control = Control::new(context.clone());
    let history = History::new(context);
    let ((runs, _), queue) =
        (history.runs(&RunFilter::default())?, control.queue(home.read_config()?).await);
    output::heading("\nRuns")?;
    reports::print_runs(&runs)?;
    output::line("")?;
    reports::print_queue(&queue)?;
    let is_complete = queue.ready.is_empty() && queue.held.is_empty();
    ensure!(
        is_complete && runs.iter().all(|run| !run.status.has_no_result()),
        "the demo did not get through its tasks. The log above says why"
    );

    output::line(
        "\nEach result is a pushed branch. On GitHub, GitLab or Gitea it is a pull request too.",
    )?;
    if keep {
        output::line(format_args!("  git -C {repository:?} log --all --graph --patch"))?;
        output::line(format_args!("  nightjar --workspace {:?} logs 1", home.config_file()))?;
    } else {
        output::line("Nothing of the demo is kept. `nightjar demo --keep` lets you look around.")?;
    }
    let own_file = own_home.config_file().display();
    Ok(output::line(format_args!(
        "For your own repository, `nightjar worker init` writes {own_file}."
    ))?)
}
