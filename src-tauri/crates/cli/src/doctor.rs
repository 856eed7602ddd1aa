//! `doctor`, and how the checks that it shares with `worker init` are printed.

use std::{io, path::Path};

use anyhow::{Result, ensure};
use console::{Style, style};
use nightjar_model::{
    check::{Check, Subject, Verdict},
    status::SANDBOX_OFF_ADVICE,
};
use nightjar_worker::{
    Home, replace_file,
    setup::{Setup, bare_report},
};

use crate::{
    explain,
    output::{self, cell, styled},
    progress,
    shared_args::Format,
    workspace,
};

pub(crate) async fn run(home: &Home, report: Option<&Path>, format: Format) -> Result<()> {
    let opened = workspace::open(home);
    if let (Err(error), Some(file)) = (&opened, report) {
        write_report(file, &bare_report(&format!("{error:#}")))?;
    }
    let setup = Setup::new(opened?);
    let sections = progress::during("Checking", setup.doctor()).await;
    if format.json {
        output::json(&serde_json::json!({"sections": sections}))?;
    } else {
        for section in &sections {
            output::heading(&cell(&section.title))?;
            print(&section.checks)?;
        }
        let mut checks = sections.iter().flat_map(|it| &it.checks);
        if checks.any(|it| it.subject == Subject::Sandbox && it.verdict == Verdict::Fail) {
            output::line(format_args!("{SANDBOX_OFF_ADVICE}."))?;
        }
    }
    if let Some(file) = report {
        let report = setup.report(&sections).await;
        write_report(file, &report.unwrap_or_else(|error| bare_report(&error.to_string())))?;
    }
    let failures =
        sections.iter().flat_map(|it| &it.checks).filter(|it| it.verdict == Verdict::Fail).count();
    let saved = if report.is_some() { ", as the report says" } else { "" };
    ensure!(failures == 0, "{failures} of the checks failed{saved}");
    Ok(())
}

fn write_report(file: &Path, report: &serde_json::Value) -> Result<()> {
    replace_file(&std::path::absolute(file)?, &format!("{report:#}\n"))?;
    let file = file.display();
    eprintln!("Wrote {file}. It names hosts and repositories, so read it before you send it.");
    Ok(())
}

pub(crate) fn print(checks: &[Check]) -> io::Result<()> {
    output::table(checks.iter().flat_map(|check| {
        let (mark, look) = match check.verdict {
            Verdict::Pass => (style('✓').green(), Style::new().dim()),
            Verdict::Warn => (style('!').yellow(), Style::new()),
            Verdict::Fail => (style('✗').red(), Style::new()),
        };
        let row = [format!("{mark} {}", cell(&check.title)), styled(&check.detail, &look)];
        [row].into_iter().chain(check.help.map(|topic| [String::new(), explain::pointer(topic)]))
    }))
}
