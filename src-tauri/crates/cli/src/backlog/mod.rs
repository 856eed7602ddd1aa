//! `backlog`: the format's verbs, run by a person in their own checkout.

mod args;
mod create;
mod editor;
mod listing;

use anyhow::Result;
use nightjar_model::backlog::{Request, VerbError};
use serde_json::json;

use crate::output::{self, cell};
pub(crate) use args::BacklogArgs;
use args::{BacklogCommand, PullComment};
use editor::{CheckoutEditor, Done};

pub(crate) async fn run(BacklogArgs { json, claimer, command }: BacklogArgs) -> Result<()> {
    let editor = CheckoutEditor::open(claimer).await?;
    let (slug, request) = match command {
        BacklogCommand::Init { backend } => {
            return report(&create::init(&editor, backend).await?, json);
        }
        BacklogCommand::Add(args) => return report(&create::add(&editor, args).await?, json),
        BacklogCommand::List => return listing::list(&editor, json).await,
        BacklogCommand::Maintain { dry_run } => {
            return listing::maintain(&editor, dry_run, json).await;
        }
        BacklogCommand::Take { slug: None } => return take_next(&editor, json).await,
        BacklogCommand::Take { slug: Some(slug) } => (slug, Request::Take),
        BacklogCommand::Advance { slug, pr } => (slug, Request::Advance { pull_request: pr }),
        BacklogCommand::Rescue { slug } => (slug, Request::Rescue),
        BacklogCommand::Progress(PullComment { slug, words }) => {
            (slug, Request::Progress(words.join(" ")))
        }
        BacklogCommand::Cancel(PullComment { slug, words }) => {
            (slug, Request::Cancel(words.join(" ")))
        }
        BacklogCommand::Fail(PullComment { slug, words }) => (slug, Request::Fail(words.join(" "))),
        BacklogCommand::Retry(PullComment { slug, words }) => {
            (slug, Request::Retry(words.join(" ")))
        }
    };
    // A shell completes a task's name to its path.
    let slug = slug.rsplit(['/', '\\']).next().unwrap_or_default();
    let backlog = editor.backlog().await?;
    let done = backlog
        .plan(slug, &request, &editor.owner, editor.now())
        .map_err(Into::into)
        .and_then(|change| editor.apply(&backlog, &change));
    report(&done.map_err(|error| error.context(cell(slug)))?, json)
}

/// The loser of a race takes the next.
async fn take_next(editor: &CheckoutEditor, json: bool) -> Result<()> {
    let backlog = editor.backlog().await?;
    for ticket in editor.queue(&backlog)?.ready {
        match editor.apply(
            &backlog,
            &backlog.plan(ticket.key.as_str(), &Request::Take, &editor.owner, editor.now())?,
        ) {
            Err(error) if matches!(error.downcast_ref(), Some(VerbError::Taken { .. })) => {}
            done => return report(&done?, json),
        }
    }
    Ok(if json { output::json(&json!({"key": null})) } else { output::line("no available tasks") }?)
}

fn report(done: &Done, json: bool) -> Result<()> {
    if json {
        return Ok(output::json(done)?);
    }
    output::line(cell(
        done.commit.as_ref().or(done.entry.as_ref()).map_or("", |it| it.trim_start_matches("- ")),
    ))?;
    Ok(output::line(console::style(cell(&done.path)).dim())?)
}
