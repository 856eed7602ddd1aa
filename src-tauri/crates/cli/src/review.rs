//! `diff`, `review`, `ready` and `close`: reading a result, and deciding about it short of a merge.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use clap::Args;
use console::Style;
use nightjar_model::{
    branch::CommitId,
    diff::{FileDiff, with_hidden_characters_named},
    ids::RunId,
    review::{ChangeRequest, LineComment},
};
use nightjar_worker::{ControlError, Holder, Home, Merges, Reviews};
use serde::Serialize;

use crate::{
    output, progress,
    shared_args::{Format, run_number},
    workspace,
};

const ASKING: &str = "Asking the forge";

#[derive(Args)]
pub(crate) struct DiffArgs {
    /// Its number in `nightjar report` or `nightjar runs`
    #[arg(value_parser = run_number)]
    run: RunId,
    /// Only what is new since the commit that you looked at before this one
    #[arg(long)]
    new: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Args)]
pub(crate) struct ReviewArgs {
    /// Its number in `nightjar report`
    #[arg(value_parser = run_number)]
    run: RunId,
    /// What should change
    #[arg(required_unless_present_any = ["line", "approve"])]
    text: Vec<String>,
    /// A comment on one line, such as "src/a.rs:12: Why?". Write -12 for a line that was removed
    #[arg(long, value_name = "PATH:LINE: TEXT", value_parser = line_comment)]
    line: Vec<LineComment>,
    /// Approve it instead, if the forge lets you
    #[arg(long, conflicts_with_all = ["text", "line"])]
    approve: bool,
}

fn line_comment(text: &str) -> Result<LineComment, &'static str> {
    let read = |(place, _)| {
        let (line, said) = text[place + 1..].split_once(':')?;
        let (path, line) =
            (text[..place].trim_start_matches("./").into(), line.trim().parse().ok()?);
        Some(LineComment { path, line, text: said.into() })
    };
    text.match_indices(':').find_map(read).ok_or("write it as \"src/a.rs:12: your comment\"")
}

fn reviews(home: &Home) -> Result<Reviews> {
    Ok(Reviews::new(workspace::open(home)?, home.read_config()?.into()))
}

/// The commit that a person means who names none.
pub(crate) fn known_commit(home: &Home, id: RunId) -> Result<CommitId> {
    let run = workspace::history(home)?.run(id)?;
    let head = run.head.as_ref().filter(|_| run.has_open_result() || run.merged_at.is_some());
    let unknown = || match run.has_open_result() {
        true => format!("look at it first, with `nightjar diff {id}`"),
        false => ControlError::NoOpenResult(id).to_string(),
    };
    head.map(|it| it.known_in_terminal().commit.clone()).with_context(unknown)
}

/// For an open result, it is the diff of its pull request as that is now, and counts as seen.
pub(crate) async fn diff(home: &Home, DiffArgs { run: id, new, format }: DiffArgs) -> Result<()> {
    #[derive(Serialize)]
    struct Listing {
        base: CommitId,
        commit: CommitId,
        since: Option<CommitId>,
        files: Vec<FileDiff>,
    }
    let (reviews, run) = (reviews(home)?, workspace::history(home)?.run(id)?);
    let (base, commit, since) = if run.has_open_result() {
        let review = progress::during(ASKING, reviews.read(id)).await?;
        (review.base, review.commit, review.last_looked.filter(|_| new))
    } else {
        let (base, commit) = reviews.work_of(&run).await?;
        (base, commit, None)
    };
    // Before the printing, which a pager may cut short.
    let note_seen = || if run.has_open_result() { reviews.note_seen(id, &commit) } else { Ok(()) };
    if format.json {
        let files = reviews.diff(id, &base, &commit, since.as_ref()).await?;
        note_seen()?;
        return Ok(output::json(&Listing { base, commit, since, files })?);
    }
    let patch = reviews.patch(id, &base, &commit, since.as_ref()).await?;
    note_seen()?;
    Ok(print_patch(&patch)?)
}

/// A program gets the patch as it is, and a person gets it in colour and with nothing hidden.
fn print_patch(patch: &str) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        return io::stdout().write_all(patch.as_bytes());
    }
    patch.lines().try_for_each(|line| {
        let style = match line.as_bytes() {
            [b'd', ..] | [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => {
                Style::new().bold()
            }
            [b'+', ..] => Style::new().green(),
            [b'-', ..] => Style::new().red(),
            [b'@', ..] => Style::new().cyan(),
            _ => Style::new(),
        };
        output::line(style.apply_to(with_hidden_characters_named(line)))
    })
}

pub(crate) async fn send(
    home: &Home,
    ReviewArgs { run, text, line, approve }: ReviewArgs,
) -> Result<()> {
    let (reviews, commit) = (reviews(home)?, known_commit(home, run)?);
    if approve {
        progress::during(ASKING, reviews.approve(run, &commit)).await?;
        return Ok(output::line("Approved.")?);
    }
    let request = ChangeRequest { commit, text: text.join(" "), comments: line };
    progress::during(ASKING, reviews.ask_for_changes(run, request)).await?;
    let when = if Holder::of(home).is_some() { "" } else { " when a worker next starts" };
    Ok(output::line(format_args!("The review is posted. A round answers it{when}."))?)
}

pub(crate) async fn mark_ready(home: &Home, run: RunId) -> Result<()> {
    progress::during(ASKING, reviews(home)?.mark_ready(run)).await?;
    Ok(output::line("Its pull request is no draft any more.")?)
}

pub(crate) async fn close(home: &Home, run: RunId, reason: &str) -> Result<()> {
    progress::during(ASKING, reviews(home)?.close(run, reason)).await?;
    Merges::new(workspace::open(home)?, home.read_config()?.into())
        .deliver_if_no_worker(run)
        .await?;
    Ok(output::line(format_args!("Closed. `nightjar retry {run}` has its ticket tried again."))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_and_a_comment_may_both_have_colons() {
        let LineComment { path, line, text } =
            line_comment("./a:b.rs:-12: see c.rs:3: there").unwrap();
        assert_eq!((&*path, line, &*text), ("a:b.rs", -12, " see c.rs:3: there"));
        assert!(line_comment("a.rs: why?").is_err());
    }
}
