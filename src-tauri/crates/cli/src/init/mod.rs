//! `worker init`: the wizard in a terminal. Nothing is kept until its last question.

mod choices;
mod conventions;
mod questions;
mod repository;
mod token;
mod tracker;

use std::{
    io::{self, IsTerminal},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use nightjar_model::{check::Verdict, config::CommandLine, ticket::TicketName};
use nightjar_services::login_item::{self, LoginItem};
use nightjar_worker::{
    Holder, Home, Mode, SettingsFile,
    setup::{FirstTask, Setup},
};

use crate::{args::InitArgs, output, relay, service, work, workspace};
use questions::Questions;
use repository::Examined;

pub(crate) async fn run(home: &Home, args: InitArgs) -> Result<()> {
    let has_person =
        io::stdin().is_terminal() && io::stderr().is_terminal() && !args.yes && !args.token_stdin;
    let questions = if has_person { Questions::Asked } else { Questions::Skipped };
    let config = SettingsFile::read(home)?.config()?;

    let examined = repository::choose(home, &args, questions).await?;
    let edits = choices::settings(home, &config, &args, questions).await?;
    let has_failed = examined.findings.checks.iter().any(|check| check.verdict == Verdict::Fail);
    let lacks_token = examined.findings.token.as_ref().filter(|need| !need.is_known);
    let remedy = match lacks_token {
        Some(need) if !has_person && !need.has_keychain => {
            "Give a token with --token-env or --token-command"
        }
        Some(_) if !has_person && !args.token_stdin => "Give a token with --token-stdin",
        _ => "Mend it",
    };
    ensure!(
        !has_failed
            || args.force
            || questions.agrees("A check failed. Add the repository all the same?", false)?,
        "a check failed, so nothing was saved. {remedy}, or pass --force"
    );
    let relay = match &args.relay {
        None if examined.findings.forge.is_some() => questions
            .text("A nightjar-relay's address, for instant events (empty to only poll)", "")?,
        given => given.clone().unwrap_or_default(),
    };
    let login_item = LoginItem::of(home.config_file());
    let has_desktop = login_item::has_desktop() && !args.service;
    let offers_login = has_desktop && login_item.as_ref().is_some_and(|item| !item.is_on());
    let at_login = args.start_at_login
        || (offers_login && questions.agrees("Start the tray app at login?", false)?);
    let login_item = at_login
        .then(|| login_item.context("the tray app is not installed beside this program"))
        .transpose()?;
    let save = format!("Save to {}?", home.config_file().display());
    ensure!(!has_person || questions.agrees(&save, true)?, "cancelled. Nothing was saved");

    let setup = Setup::new(workspace::create(home)?);
    setup.finish(&examined.draft, examined.tokens.clone(), &edits).await?;
    if let Some(item) = &login_item {
        item.set(true)?;
    }
    output::line(format_args!("Saved {}", home.config_file().display()))?;
    pair(home, &examined, relay.trim()).await?;
    offer_a_ticket(home, &examined, questions).await?;
    if let Some(holder) = Holder::of(home).filter(|_| !args.service) {
        return Ok(output::line(format_args!("{holder} has taken up the new settings."))?);
    }
    for variable in home.read_config()?.token_variables().filter(|_| !has_desktop) {
        output::line(format_args!(
            "A service does not get ${variable} from this shell. Set it in the service, or use a token command."
        ))?;
    }
    if args.service
        || (!has_desktop
            && questions.agrees("Run the worker as a service, from every boot?", true)?)
    {
        return service::install(home)
            .context("the settings are saved, but the service has not started");
    }
    if questions.agrees("Start the worker in this terminal?", true)? {
        return work::in_terminal(workspace::open_to_work(home)?, Mode::Resident).await;
    }
    let other = if has_desktop {
        "in the tray with `nightjar-app`"
    } else {
        "for good with `nightjar service install`"
    };
    Ok(output::line(format_args!("Start it with `nightjar worker`, or {other}."))?)
}

/// The set-up is saved by now, so a pairing that fails is not its failure.
async fn pair(home: &Home, examined: &Examined, relay: &str) -> Result<()> {
    if !relay.is_empty() {
        let Err(error) = relay::pair(home, &examined.draft.name, Some(relay)).await else {
            return Ok(());
        };
        output::line(output::cell(format_args!("Pairing failed: {}", error.root_cause())))?;
    }
    if examined.findings.forge.is_some() {
        let seconds = home.read_config()?.defaults.poll_interval.as_secs();
        output::line(format_args!(
            "No relay is paired, so the forge is polled every {seconds} s. `nightjar relay pair URL` makes events instant."
        ))?;
    }
    Ok(())
}

async fn offer_a_ticket(home: &Home, examined: &Examined, questions: Questions) -> Result<()> {
    match examined.findings.queue.ready.first() {
        Some(ticket)
            if questions.agrees(
                &output::cell(format_args!("Run {} now?", ticket.key.label())),
                false,
            )? =>
        {
            workspace::control(home)?
                .run_now(&home.read_config()?, Some(&TicketName::of(ticket)))
                .await?;
        }
        Some(_) => {}
        None => suggest_first_task(home, examined, questions)?,
    }
    Ok(())
}

fn suggest_first_task(home: &Home, examined: &Examined, questions: Questions) -> Result<()> {
    let config = home.read_config()?;
    let findings = &examined.findings;
    let Some((repo, branch)) = config.repos.last().zip(findings.default_branch.as_ref()) else {
        return Ok(());
    };
    let title = questions
        .text("No ticket is ready. A title for the first", "Describe the project in the README")?;
    let description = questions.text("What should be done?", "")?;
    let (advice, link) =
        match FirstTask::new((&title, &description), &config, repo, findings.forge, branch)? {
            FirstTask::Task { link, .. } => {
                let commands = first_task_commands(examined, &title, &description);
                (
                    format!(
                        "To add a first task, run this in a checkout of {branch}:\n\n{commands}\n"
                    ),
                    link.map(|link| format!("Or commit it here: {link}")),
                )
            }
            FirstTask::Issue { tracker, labels, link } => (
                format!("To add a first ticket, write one in {tracker} that matches: {labels}"),
                link,
            ),
        };
    Ok([advice].into_iter().chain(link).try_for_each(output::line)?)
}

fn first_task_commands(examined: &Examined, title: &str, description: &str) -> String {
    let mut args = vec!["backlog", "add"];
    if !description.trim().is_empty() {
        args.extend(["--description", description]);
    }
    args.extend(title.starts_with('-').then_some("--").into_iter().chain([title]));
    let args = args.into_iter().map(String::from).collect();
    let add = CommandLine { program: "nightjar".into(), args }.to_string();
    let init = examined.findings.lacks_backlog.then_some("nightjar backlog init");
    // A checkout that is itself the remote has nowhere to push to.
    let push = (!Path::new(&examined.draft.remote).join(".git").exists()).then_some("git push");
    [init, Some(&add), push].into_iter().flatten().collect::<Vec<_>>().join("\n")
}
