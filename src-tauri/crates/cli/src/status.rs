//! `status`: what the tray shows, in a terminal.

use anyhow::Result;
use nightjar_api::{Client, ClientError, ProblemKind, ProblemLine, RunLine};
use nightjar_model::morning::Tally;
use nightjar_worker::Home;
use serde::Serialize;

use crate::{
    explain,
    output::{self, cell},
    shared_args::Format,
    workspace,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    has_worker: bool,
    headline: String,
    report: Tally,
    /// Only a worker knows these two.
    running: Vec<RunLine>,
    problems: Vec<ProblemLine>,
}

pub(crate) async fn print(home: &Home, format: Format) -> Result<()> {
    let report = workspace::history(home)?.tally()?;
    let status = match Client::of(home) {
        Err(ClientError::NoWorker) => {
            let headline = "No worker is running. Start the app, or `nightjar worker`".into();
            Status {
                has_worker: false,
                headline,
                report,
                running: Vec::new(),
                problems: Vec::new(),
            }
        }
        client => {
            let overview = client?.overview().await?;
            let (running, problems) = (overview.running, overview.problems);
            Status { has_worker: true, headline: overview.headline, report, running, problems }
        }
    };
    if format.json {
        return Ok(output::json(&status)?);
    }
    output::heading(&cell(&status.headline))?;
    output::table(status.running.iter().map(|run| {
        [cell(run.id), cell(run.key.label_in(&run.repo)), cell(&run.title), cell(run.step)]
    }))?;
    match report.to_string().as_str() {
        "" => output::line("Nothing is on the report.")?,
        line => output::line(format_args!("{line}. `nightjar report` lists them."))?,
    }
    let not_on_report = status
        .problems
        .iter()
        .filter(|problem| problem.run.is_none() || problem.kind == ProblemKind::Undelivered);
    for problem in not_on_report {
        output::line(cell(format_args!("{}: {}", problem.title, problem.detail)))?;
        problem.help.map(explain::pointer).into_iter().try_for_each(output::line)?;
    }
    Ok(())
}
