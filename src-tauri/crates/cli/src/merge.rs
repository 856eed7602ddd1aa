//! `merge`: the only command that changes a default branch, and only by asking the forge.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Result, bail, ensure};
use clap::Args;
use nightjar_model::{
    branch::CommitId,
    config::parse_keyword,
    ids::RunId,
    merge::{Merge, MergeChoice, MergeMethod, MergeState, MergeWait},
};
use nightjar_worker::{
    ControlError, History, Holder, Home, MergeError, Merges, Reviews, StopSignals,
};

use crate::{
    output::{self, cell},
    review::known_commit,
    shared_args::run_number,
    workspace,
};

#[derive(Args)]
pub(crate) struct MergeArgs {
    /// Their numbers in `nightjar report`
    #[arg(required = true, value_name = "RUN", value_parser = run_number)]
    runs: Vec<RunId>,
    /// merge, squash, rebase, rebase-merge or fast-forward [default: the one that you last named, or the repository's]
    #[arg(long, value_parser = parse_keyword::<MergeMethod>)]
    method: Option<MergeMethod>,
    /// The commit that you have seen [default: that of your last `nightjar diff`, or else of your last `nightjar report`]
    #[arg(long, value_name = "HASH")]
    commit: Option<String>,
    /// Merge what is blocked or fails a check, as far as the forge allows
    #[arg(long)]
    anyway: bool,
}

/// Succeeds only if all of them are merged.
pub(crate) async fn run(home: &Home, args: MergeArgs) -> Result<()> {
    ensure!(args.commit.is_none() || args.runs.len() == 1, "--commit is for one run at a time");
    let (context, config) = (workspace::open(home)?, Arc::new(home.read_config()?));
    let history = History::new(context.clone());
    let merges = Merges::new(context.clone(), config.clone());

    let mut choices = Vec::new();
    for &run in &args.runs {
        let opener = history.run(run)?;
        if opener.has_open_result() && opener.pr_url.is_none() {
            let review = Reviews::new(context, config).read(run).await?;
            output::line(cell(review.git_command.unwrap_or_default()))?;
            return Err(ControlError::from(MergeError::NoPull(run)).into());
        }
        let commit = match args.commit.as_deref().map(|it| CommitId::new(it.trim())) {
            Some(named) => {
                known_commit(home, run).ok().filter(|it| named.is_start_of(it)).unwrap_or(named)
            }
            None => known_commit(home, run)?,
        };
        choices.push(MergeChoice { run, commit, method: args.method, anyway: args.anyway });
    }
    // With no worker, one that waits was left by a command that was killed.
    if Holder::of(home).is_none() {
        args.runs.iter().try_for_each(|run| merges.cancel(*run))?;
    }
    let mut signals = StopSignals::listen()?;
    let order = Vec::from_iter(merges.request(&choices)?.iter().map(|it| it.choice.run));

    let mut told = HashMap::new();
    let mut is_cancelled = false;
    let ended = loop {
        // A try is never cut short, so that what is printed is what has happened.
        let pause = merges.advance(&order).await?;
        let all = merges.latest(&order)?;
        for merge in all
            .iter()
            .filter(|it| told.insert(it.choice.run, it.state.clone()).as_ref() != Some(&it.state))
        {
            tell(&history, merge)?;
        }
        if all.iter().all(|it| !it.state.is_waiting()) {
            break all;
        }
        tokio::select! {
            () = tokio::time::sleep(pause) => {}
            _ = signals.next(), if !is_cancelled => {
                order.iter().try_for_each(|run| merges.cancel(*run))?;
                is_cancelled = true;
            }
        }
    };
    for merge in ended.iter().filter(|it| it.state == MergeState::Merged) {
        merges.deliver_if_no_worker(merge.choice.run).await?;
    }
    if let Some(Merge { choice, state, .. }) =
        ended.iter().find(|it| it.state != MergeState::Merged)
    {
        let why =
            if let MergeState::Stopped { reason } = state { reason } else { "It was cancelled." };
        bail!("run {} is not merged. {why}", choice.run);
    }
    Ok(())
}

fn tell(history: &History, merge: &Merge) -> Result<()> {
    let run = history.run(merge.choice.run)?;
    let news = match &merge.state {
        MergeState::Waiting { wait: MergeWait::Turn } => return Ok(()),
        MergeState::Waiting { wait } => format!("waits for {wait}"),
        MergeState::Merged => "is merged".into(),
        MergeState::Stopped { .. } => "has stopped".into(),
        MergeState::Skipped => "is left as it is".into(),
    };
    let name = run.task_key.label_in(&run.repo);
    Ok(output::line(cell(format_args!("Run {} {news}: {} ({name})", run.id, run.title)))?)
}
