//! `report`: the morning report, for a terminal, for a stand-up and for programs.

mod markdown;
mod terminal;

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Result;
use chrono::TimeDelta;
use nightjar_model::{
    config::Config, ids::RepoName, lesson::OfferedLesson, morning::Tally, run::Run, team::Approval,
};
use nightjar_worker::{
    Context, Control, History, Holder, Home, Lessons, ReportResult, Reviews, Team,
};
use serde::Serialize;

use crate::{output, progress, shared_args::Format, workspace};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Morning {
    pub tally: Tally,
    questions: Vec<Run>,
    approvals: Vec<Approval>,
    lessons: Vec<OfferedLesson>,
    /// In the order to act on them.
    to_review: Vec<ReportResult>,
    failures: Vec<Run>,
    /// In the last 24 hours.
    merged: Vec<Run>,
}

impl Morning {
    pub(crate) fn read(context: &Arc<Context>, config: &Config) -> Result<Self> {
        let history = History::new(context.clone());
        let (questions, approvals) = (history.questions()?, Team::new(context.clone()).inbox()?);
        let (to_review, failures) = (history.results()?, history.failures()?);
        let verdicts = to_review.iter().map(|it| it.verdict.as_ref());
        Ok(Self {
            tally: Tally::of(questions.len() + approvals.len(), verdicts, failures.len()),
            questions,
            approvals,
            lessons: Lessons::new(context.clone()).offered(config)?,
            to_review,
            failures,
            merged: history.merged_since(context.clock().now() - TimeDelta::hours(24))?,
        })
    }

    fn headline(&self) -> String {
        Some(self.tally.to_string())
            .filter(|it| !it.is_empty())
            .unwrap_or("Nothing to review".into())
    }
}

pub(crate) async fn print(home: &Home, as_markdown: bool, format: Format) -> Result<()> {
    let (context, config) = (workspace::open(home)?, home.read_config()?);
    if Holder::of(home).is_none() {
        for (repo, why) in progress::during("Asking the forge", refresh(&context, &config)).await {
            eprintln!(
                "{}",
                output::cell(format_args!("The report may be out of date for {repo}: {why}"))
            );
        }
    }
    let morning = Morning::read(&context, &config)?;
    History::new(context).note_listed(&morning.to_review)?;
    Ok(match (format.json, as_markdown) {
        (true, _) => output::json(&morning),
        (_, true) => output::line(morning.markdown()),
        _ => morning.print(),
    }?)
}

/// Finds out what a worker would have noticed meanwhile. Returns why a repository could not be read.
async fn refresh(context: &Arc<Context>, config: &Config) -> BTreeMap<RepoName, String> {
    let queue = Control::new(context.clone()).refresh_queue(config.clone()).await;
    let mut unread = BTreeMap::from_iter(queue.held.into_iter().map(|it| (it.repo, it.reason)));
    let reviews = Reviews::new(context.clone(), config.clone().into());
    for repo in &config.repos {
        if let Err(error) = reviews.refresh(&repo.name).await {
            unread.entry(repo.name.clone()).or_insert(error.to_string());
        }
    }
    unread
}
