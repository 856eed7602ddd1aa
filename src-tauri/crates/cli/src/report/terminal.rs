//! The morning report as a terminal shows it.

use std::io;

use console::Style;
use nightjar_model::{
    merge::MergeState,
    pull::CheckState,
    run::Run,
    text::{clip, counted},
    verdict::VerdictLevel,
};
use nightjar_worker::ReportResult;

use super::Morning;
use crate::output::{self, cell, styled};

/// Where an entry's text begins, after its number and its label.
const MARGIN: usize = 21;

/// One item of the report.
struct Entry {
    number: String,
    label: (String, Style),
    /// How deep in a stack it is.
    depth: usize,
    title: String,
    lines: Vec<String>,
}

impl Entry {
    fn of(run: &Run, label: &str, style: Style, lines: Vec<String>) -> Self {
        let name = styled(run.task_key.label_in(&run.repo), &Style::new().dim());
        let title = format!("{}  {name}", cell(clip(&run.title, 80)));
        Self { number: run.id.to_string(), label: (label.into(), style), depth: 0, title, lines }
    }

    fn print(&self) -> io::Result<()> {
        let Self { number, label: (label, style), depth, title, lines } = self;
        let branch =
            if *depth > 0 { format!("{}└ ", "  ".repeat(depth - 1)) } else { String::new() };
        output::line(format_args!(
            "{number:>5}  {}{branch}{title}",
            style.apply_to(format!("{label:<14}"))
        ))?;
        let indent = " ".repeat(MARGIN + 2 * depth);
        lines.iter().try_for_each(|line| output::line(format_args!("{indent}{}", cell(line))))
    }
}

fn section(heading: &str, entries: Vec<Entry>) -> io::Result<()> {
    if !entries.is_empty() {
        output::heading(&format!("\n{heading}"))?;
    }
    entries.iter().try_for_each(Entry::print)
}

impl Morning {
    pub(crate) fn print(&self) -> io::Result<()> {
        output::heading(&self.headline())?;
        section("Needs you", self.decisions())?;
        section("Results, in the order to merge", self.to_review.iter().map(result).collect())?;
        let failure = |run: &Run| {
            let next = format!("`nightjar retry {0}` or `nightjar dismiss {0}`", run.id);
            Entry::of(run, "failed", Style::new().red(), vec![run.result(), next])
        };
        section("Failed", self.failures.iter().map(failure).collect())?;
        let merged = |run| Entry::of(run, "merged", Style::new().dim(), Vec::new());
        section("Merged in the last 24 hours", self.merged.iter().map(merged).collect())
    }

    fn decisions(&self) -> Vec<Entry> {
        let yellow = || Style::new().yellow();
        let plain = |number: String, label: &str, title: String, lines| Entry {
            number,
            label: (label.into(), yellow()),
            depth: 0,
            title: cell(title),
            lines,
        };
        let questions = self.questions.iter().map(|run| {
            let next = format!("`nightjar answer {}:{} TEXT`", run.repo, run.task_key);
            Entry::of(
                run,
                "question",
                yellow(),
                run.question.clone().into_iter().chain([next]).collect(),
            )
        });
        let approvals = self.approvals.iter().map(|it| {
            let lines = vec![it.question.clone(), "`nightjar approvals` says how to decide".into()];
            plain(it.session.to_string(), "approval", it.headline(), lines)
        });
        let lessons = self.lessons.iter().map(|it| {
            let sources =
                it.sources.iter().map(|source| format!("{} wrote: {}", source.author, source.text));
            let next =
                format!("`nightjar lessons accept {0}` or `nightjar lessons decline {0}`", it.run);
            let title = format!("{}: {}", it.repo, it.text);
            plain(it.run.to_string(), "lesson", title, sources.chain([next]).collect())
        });
        questions.chain(approvals).chain(lessons).collect()
    }
}

fn result(row @ ReportResult { run, verdict, depth, merge, .. }: &ReportResult) -> Entry {
    let Some(verdict) = verdict else {
        return Entry::of(run, "report", Style::new().dim(), vec![run.result()]);
    };
    let style = match verdict.level {
        VerdictLevel::Ready => Style::new().green(),
        VerdictLevel::LookClosely => Style::new().yellow(),
        VerdictLevel::Blocked => Style::new().red(),
    };
    let mut lines = vec![verdict.reason.clone(), facts(row).join(" · ")];
    let clashes = run.together.iter().flat_map(|it| &it.clashes);
    lines
        .extend(clashes.map(|it| format!("Clashes with {}: {}", it.key.label(), it.trouble.cause)));
    lines.extend(merge.as_ref().and_then(|merge| match &merge.state {
        MergeState::Waiting { wait } => Some(format!("Its merge waits for {wait}.")),
        MergeState::Stopped { reason } => Some(format!("Its last merge stopped. {reason}")),
        MergeState::Merged | MergeState::Skipped => None,
    }));
    Entry { depth: *depth, ..Entry::of(run, &verdict.level.to_string(), style, lines) }
}

fn facts(ReportResult { run, size, spent, commit, .. }: &ReportResult) -> Vec<String> {
    let checks = run.pull.as_ref().and_then(|it| it.checks).map(|state| match state {
        CheckState::Passing => "the forge's checks pass",
        CheckState::Pending => "the forge's checks are running",
        CheckState::Failing => "the forge's checks fail",
    });
    let facts = [
        size.map(|it| it.to_string()),
        (!run.findings.is_empty()).then(|| counted(run.findings.len(), "finding")),
        checks.map(Into::into),
        spent.cost_in_words(),
        commit.as_ref().map(|it| format!("{:.10}", it.as_str())),
        Some(run.result()),
    ];
    facts.into_iter().flatten().collect()
}
