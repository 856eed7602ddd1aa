//! The organisation and its work, for a terminal.

use anyhow::Result;
use nightjar_model::{
    config::{Config, Org},
    ids::Name,
    team::{Approval, ApprovalSubject, TeamMember, Tree},
    text::{clip, printable},
};
use serde_json::json;

use crate::{
    output::{self, cell},
    shared_args::Format,
};

pub(super) fn org(config: &Config, format: Format) -> Result<()> {
    let org = &config.org;
    if format.json {
        return Ok(output::json(&json!({"employees": org.employees}))?);
    }
    if org.employees.is_empty() {
        return Ok(output::line("There are no employees. `nightjar org --starter` adds three.")?);
    }
    let tops = org.employees.iter().rev().filter(|(_, it)| it.reports_to.is_none());
    let (mut next, mut rows): (Vec<(&Name, usize)>, _) =
        (tops.map(|(name, _)| (name, 0)).collect(), Vec::new());
    while let Some((name, depth)) = next.pop() {
        let own = &org.employees[name];
        rows.push([
            "  ".repeat(depth) + name.as_str(),
            cell(own.rank),
            cell(&own.engine),
            clip(&cell(&own.persona), 60),
        ]);
        next.extend(org.reports_of(name).into_iter().rev().map(|name| (name, depth + 1)));
    }
    output::table(rows)?;
    let has_tickets = config.repos.iter().any(|repo| {
        config.employee_for(repo).is_some() || repo.routes.iter().any(|it| it.employee.is_some())
    });
    if !has_tickets {
        output::line(
            "None of them gets tickets yet. Name one with employee = \"…\" under [defaults] in workspace.toml.",
        )?;
    }
    Ok(())
}

pub(super) fn trees(trees: &[Tree], format: Format) -> Result<()> {
    if format.json {
        return Ok(output::json(&json!({"trees": trees}))?);
    }
    if trees.iter().all(|tree| tree.sessions.is_empty()) {
        return Ok(output::line(
            "There are no sessions. A run has them if its ticket goes to an employee, or asks for a review.",
        )?);
    }
    let row = |it: &TeamMember| {
        [
            format!("{}{} {}", "  ".repeat(it.depth.into()), it.id, cell(it.name())),
            clip(&cell(&it.title), 50),
            it.cost_in_words().unwrap_or_default(),
            cell(
                it.reason
                    .clone()
                    .or(it.verdict.map(|it| it.to_string()))
                    .map_or(it.status.to_string(), |why| format!("{}: {why}", it.status)),
            ),
        ]
    };
    for Tree { run, sessions, todos } in trees {
        output::heading(&cell(format_args!(
            "Run {} · {} · {}",
            run.id,
            run.task_key.label(),
            run.usage
        )))?;
        output::table(sessions.iter().map(row))?;
        output::table(
            todos.iter().map(|it| [format!("Todo {}", it.id.0), cell(it.state), cell(&it.title)]),
        )?;
    }
    Ok(())
}

pub(super) fn approvals(all: &[Approval], format: Format) -> Result<()> {
    if format.json {
        return Ok(output::json(&json!({"approvals": all}))?);
    }
    for it in all {
        output::heading(&cell(format_args!(
            "{} · {} · from {} · {}",
            it.id.0, it.category, it.asker, it.title
        )))?;
        let definition = if let ApprovalSubject::NewWorkflow { definition, .. } = &it.matter {
            definition
        } else {
            ""
        };
        it.question
            .lines()
            .chain(definition.lines())
            .try_for_each(|line| output::line(format_args!("  {}", printable(line))))?;
    }
    Ok(output::line(if all.is_empty() {
        "Nothing waits for you."
    } else {
        "Answer with `nightjar approvals approve ID [NOTE]`, or `deny`."
    })?)
}

pub(super) fn workflows(org: &Org, format: Format) -> Result<()> {
    if format.json {
        return Ok(output::json(&json!({"workflows": org.workflows}))?);
    }
    if org.workflows.is_empty() {
        return Ok(output::line(
            "There are none. Each is a file in workflows/, beside workspace.toml.",
        )?);
    }
    Ok(output::table(org.workflows.iter().map(|(name, it)| {
        [
            cell(name),
            it.steps.iter().map(|step| step.id.as_str()).collect::<Vec<_>>().join(", "),
            cell(&it.description),
        ]
    }))?)
}
