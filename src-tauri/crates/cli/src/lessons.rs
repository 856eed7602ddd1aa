//! `lessons`: what reviews have taught, and what agents propose to add.

use anyhow::Result;
use clap::Subcommand;
use nightjar_model::{
    ids::{RepoName, RunId},
    lesson::{Lesson, OfferedLesson},
};
use nightjar_worker::{Home, Lessons};
use serde::Serialize;

use crate::{
    output::{self, cell},
    progress,
    shared_args::{Format, run_number},
    workspace,
};

#[derive(Subcommand)]
pub(crate) enum LessonsCommand {
    /// Have later prompts carry a lesson that an agent has proposed
    Accept {
        /// Its number in `nightjar lessons`
        #[arg(value_parser = run_number)]
        number: RunId,
    },
    /// Turn a proposed lesson down
    Decline {
        /// Its number in `nightjar lessons`
        #[arg(value_parser = run_number)]
        number: RunId,
    },
    /// Open a pull request that adds a repository's lessons to its AGENTS.md
    Propose {
        /// Its name in workspace.toml
        repo: String,
    },
}

pub(crate) fn list(home: &Home, format: Format) -> Result<()> {
    #[derive(Serialize)]
    struct Kept<'a> {
        repo: &'a RepoName,
        text: &'a Lesson,
    }
    #[derive(Serialize)]
    struct Listing<'a> {
        offered: Vec<OfferedLesson>,
        kept: Vec<Kept<'a>>,
    }
    let config = home.read_config()?;
    let offered = Lessons::new(workspace::open(home)?).offered(&config)?;
    let kept = config
        .repos
        .iter()
        .flat_map(|it| it.lessons.iter().map(|text| Kept { repo: &it.name, text }));
    let kept = Vec::from_iter(kept);
    if format.json {
        return Ok(output::json(&Listing { offered, kept })?);
    }
    if offered.is_empty() && kept.is_empty() {
        output::line(
            "No lessons yet. An agent may propose one when your review has led to a change.",
        )?;
    }
    if !offered.is_empty() {
        output::heading("Proposed")?;
        output::table(offered.iter().flat_map(|it| {
            let sources = it.sources.iter().map(|it| {
                [cell(""), cell(""), cell(format_args!("{} wrote: {}", it.author, it.text))]
            });
            [[cell(it.run), cell(&it.repo), cell(&it.text)]].into_iter().chain(sources)
        }))?;
    }
    if !kept.is_empty() {
        output::heading("In every prompt")?;
        output::table(kept.iter().map(|it| [cell(it.repo), cell(it.text)]))?;
    }
    Ok(())
}

pub(crate) async fn run(home: &Home, command: LessonsCommand) -> Result<()> {
    let lessons = Lessons::new(workspace::open(home)?);
    let answer = match command {
        LessonsCommand::Accept { number } => {
            lessons.accept(number).map(|()| "Later prompts carry it.".to_owned())?
        }
        LessonsCommand::Decline { number } => {
            lessons.decline(number).map(|()| "It is turned down.".to_owned())?
        }
        LessonsCommand::Propose { repo } => {
            let (config, repo) =
                (home.read_config()?.into(), repo.try_into().map_err(anyhow::Error::msg)?);
            let proposal = progress::during("Pushing", lessons.propose(&config, &repo)).await?;
            format!(
                "To be merged: {}",
                proposal.pr_url.unwrap_or_else(|| format!("the branch {}", proposal.branch))
            )
        }
    };
    Ok(output::line(cell(answer))?)
}
