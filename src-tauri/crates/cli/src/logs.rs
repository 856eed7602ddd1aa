//! `logs`: a run's transcript.

use std::{io, time::Duration};

use anyhow::{Result, bail};
use chrono::Local;
use console::{Style, style};
use nightjar_model::{
    ids::RunId,
    text::printable,
    transcript::{Entry, EventKind},
};
use nightjar_worker::{Holder, Home, transcript::Reader};

use crate::{output, workspace};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

pub(crate) async fn print(home: &Home, id: RunId, follow: bool) -> Result<()> {
    let history = workspace::history(home)?;
    let mut transcript = Reader::new(home, id);
    let run = history.run(id)?;
    output::heading(&output::cell(format_args!("Run {id} · {} · {}", run.task_key, run.title)))?;
    loop {
        // Asked before the reading, so that nothing written up to the end is missed.
        let has_worker = Holder::of(home).is_some();
        let run = history.run(id)?;
        while let Some(entry) = transcript.next_entry()? {
            print_entry(&entry)?;
        }
        if run.status.has_ended() {
            return Ok(output::line(style(format_args!("{} · {}", run.status, run.usage)).dim())?);
        } else if !follow {
            return Ok(());
        } else if !has_worker {
            bail!("run {id} has not ended, and no worker is running. Start one to recover it");
        }
        tokio::time::sleep(FOLLOW_INTERVAL).await;
    }
}

fn print_entry(entry: &Entry) -> io::Result<()> {
    let (mark, look) = match entry.event.kind {
        EventKind::Note => ('●', Style::new().bold()),
        EventKind::Message => ('»', Style::new()),
        EventKind::Tool => ('$', Style::new().cyan()),
        EventKind::Output => ('│', Style::new().dim()),
        EventKind::Warning => ('!', Style::new().yellow()),
    };
    let mut time = entry.at.with_timezone(&Local).format("%H:%M:%S").to_string();
    printable(&entry.event.text).lines().try_for_each(|line| {
        let time = style(std::mem::take(&mut time)).dim();
        output::line(format_args!("{time:8} {}", look.apply_to(format_args!("{mark} {line}"))))
    })
}
