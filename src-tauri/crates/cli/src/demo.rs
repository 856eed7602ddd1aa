//! `demo`: real runs of the sample tasks, in the terminal.

use std::{
    io::{self, IsTerminal},
    sync::Arc,
};

use anyhow::{Result, ensure};
use nightjar_demo::{Demo, MORNING, stand_in::Pace};
use nightjar_exec::Environment;
use nightjar_worker::{Context, Home, Mode, SystemClock};

use crate::{output, report::Morning, work};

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

    let morning = Morning::read(&context, &home.read_config()?)?;
    output::line("")?;
    morning.print()?;
    ensure!(
        morning.tally == MORNING,
        "the demo did not get through its tasks. The log above says why"
    );

    output::line(
        "\nThe pull requests are on the demo's own forge. Yours would be on GitHub, GitLab or Gitea.",
    )?;
    if keep {
        output::line(
            "You can act on all of it. A worker goes on with what you answer or ask for:",
        )?;
        output::line(format_args!("  export NIGHTJAR_HOME={:?}", home.root()))?;
        output::line("  nightjar diff 1\n  nightjar merge 1\n  nightjar worker --once")?;
        output::line(format_args!("  git -C {repository:?} log --all --graph --patch"))?;
    } else {
        output::line(
            "Nothing of the demo is kept. `nightjar demo --keep` lets you review and merge it.",
        )?;
    }
    let own_file = own_home.config_file().display();
    Ok(output::line(format_args!(
        "For your own repository, `nightjar worker init` writes {own_file}."
    ))?)
}
