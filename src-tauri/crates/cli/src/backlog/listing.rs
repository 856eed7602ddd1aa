//! `list` and `maintain`.

use std::collections::HashSet;

use anyhow::Result;
use console::Style;
use nightjar_model::{
    backlog::{Card, Finding, Place},
    text::{clip, counted},
    ticket::TicketFilter,
};
use serde::Serialize;
use serde_json::json;

use super::editor::CheckoutEditor;
use crate::output::{self, cell, styled};

const ENDED_SHOWN: usize = 10;

pub(super) async fn list(editor: &CheckoutEditor, json: bool) -> Result<()> {
    let backlog = editor.backlog().await?;
    let board = backlog.board(&editor.queue(&backlog)?, &TicketFilter::default(), usize::MAX);
    let dim = Style::new().dim();
    if json {
        return Ok(output::json(&board)?);
    }
    let note = |card: &Card| {
        card.reason.clone().unwrap_or_else(|| {
            [&card.owner, &card.place].into_iter().flatten().cloned().collect::<Vec<_>>().join(", ")
        })
    };
    for column in board.columns.iter().filter(|column| column.total > 0) {
        output::heading(&format!("{} ({})", column.stage, column.total))?;
        let cards =
            column.tasks.iter().take(if column.stage == "done" { ENDED_SHOWN } else { usize::MAX });
        output::table(cards.map(|card| {
            [
                card.rank.map(cell).unwrap_or_default(),
                cell(&card.key),
                cell(clip(&card.title, 50)),
                styled(note(card), &dim),
            ]
        }))?;
    }
    if board.columns.iter().flat_map(|column| &column.tasks).all(|card| card.rank.is_none()) {
        output::line("no available tasks")?;
    }
    Ok(())
}

pub(super) async fn maintain(editor: &CheckoutEditor, is_dry_run: bool, json: bool) -> Result<()> {
    #[derive(Serialize)]
    struct Line {
        #[serde(flatten)]
        finding: Finding,
        /// The subject of the commit that has mended it.
        fixed: Option<String>,
    }
    let backlog = editor.backlog().await?;
    let mut lines = Vec::new();
    for finding in backlog.findings(editor.now()) {
        // Another branch's task is for that branch to mend.
        let fix = finding
            .fix
            .as_ref()
            .filter(|fix| !is_dry_run && !matches!(fix.place, Some(Place::Branch(_))));
        lines.push(Line {
            fixed: fix
                .map(|fix| editor.apply(&backlog, fix))
                .transpose()?
                .and_then(|done| done.commit),
            finding,
        });
    }
    let ok = backlog.records.len()
        - lines.iter().map(|line| &line.finding.key).collect::<HashSet<_>>().len();
    if json {
        return Ok(output::json(&json!({"findings": lines, "ok": ok}))?);
    }
    for bucket in lines.chunk_by(|a, b| a.finding.bucket == b.finding.bucket) {
        output::heading(&bucket[0].finding.bucket.to_string().to_uppercase())?;
        output::table(bucket.iter().map(|it| {
            [
                cell(&it.finding.key),
                cell(
                    it.fixed
                        .as_ref()
                        .map_or(it.finding.detail.clone(), |subject| format!("fixed: {subject}")),
                ),
            ]
        }))?;
    }
    Ok(output::line(format_args!("OK: {}", counted(ok, "task")))?)
}
