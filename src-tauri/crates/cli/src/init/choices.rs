//! The agent, the hours and the caps. For a further repository only flags change them.

use anyhow::Result;
use nightjar_model::{
    check::Verdict,
    config::{Config, edit::Edit},
    schedule::PRESETS,
    status::SANDBOX_OFF_ADVICE,
};
use nightjar_worker::{Home, SettingsFile};

use super::questions::Questions;
use crate::{args::InitArgs, doctor, output, progress, workspace};

pub(super) async fn settings(
    home: &Home,
    config: &Config,
    args: &InitArgs,
    questions: Questions,
) -> Result<Vec<Edit>> {
    let is_first = config.repos.is_empty();
    let mut edits = Vec::new();
    match &args.agent {
        Some(agent) => edits.push(Edit::new("defaults.agent", agent)),
        None if is_first => edits.extend(agent(home, config, questions).await?),
        None => {}
    }
    let preset = |id: &str| PRESETS.iter().find(|preset| preset.id.eq_ignore_ascii_case(id.trim()));
    let has_hours =
        !(config.worker.schedule.active.is_empty() && config.worker.schedule.blocked.is_empty());
    match &args.hours[..] {
        [] if !is_first || has_hours => {}
        [] => {
            let choices = PRESETS.map(|preset| format!("{}: {}", preset.name, preset.description));
            let chosen = PRESETS[questions.choice("When may it take tickets?", &choices)?];
            edits.push(Edit::new("worker.schedule.active", chosen.active));
        }
        given => {
            let windows = given
                .iter()
                .flat_map(|it| preset(it).map_or(vec![it.as_str()], |it| it.active.into()));
            edits.push(Edit::new("worker.schedule.active", windows.collect::<Vec<_>>()));
        }
    }
    edits.extend(args.timezone.iter().map(|zone| Edit::new("worker.schedule.timezone", zone)));

    let hours = SettingsFile::read(home)?.preview(&edits)?.worker.schedule;
    let has_windows = !(hours.active.is_empty() && hours.blocked.is_empty());
    let is_asked = is_first && has_windows && questions == Questions::Asked;
    let question = "Keep the machine awake for these hours, on mains power? A closed lid still sends it to sleep";
    if args.no_keep_awake || (is_asked && !questions.agrees(question, true)?) {
        edits.push(Edit::new("worker.keep_awake", false));
    }

    let question = "Have an agent read the night's tickets an hour before, and ask while you are awake? It costs a short run for each";
    if args.evening_questions || (is_asked && questions.agrees(question, false)?) {
        edits.push(Edit::new("evening.ask_questions", true));
    }

    let config = SettingsFile::read(home)?.preview(&edits)?;
    let worker = &config.worker;
    output::line(format_args!(
        "Caps: ${} and {} for a run; ${} and {} runs in 24 hours.",
        worker.max_usd_per_run.amount(),
        humantime::format_duration(worker.agent_timeout),
        worker.max_usd_per_day.amount(),
        worker.max_runs_per_day,
    ))?;
    edits.extend(sandbox(home, args, questions).await?);
    Ok(edits)
}

/// The edit that turns the sandbox off, if the user chooses that.
async fn sandbox(home: &Home, args: &InitArgs, questions: Questions) -> Result<Option<Edit>> {
    let off = || Edit::new("worker.sandbox", "off");
    let edit = args.no_sandbox.then(off);
    let config = SettingsFile::read(home)?.preview(edit.as_slice())?;
    let check = workspace::trying(home, async |setup| Ok(setup.sandbox(&config).await)).await?;
    let is_missing = check.verdict == Verdict::Fail;
    doctor::print(&[check])?;
    if is_missing {
        if questions.agrees("Run without a sandbox? Agents can then do whatever you can", false)? {
            return Ok(Some(off()));
        }
        output::line(format_args!(
            "No ticket will be taken until there is one. {SANDBOX_OFF_ADVICE}."
        ))?;
    }
    Ok(edit)
}

async fn agent(home: &Home, config: &Config, questions: Questions) -> Result<Vec<Edit>> {
    let looking = workspace::trying(home, async |setup| Ok(setup.agents(config).await));
    let (names, checks, tokens_needed): (Vec<_>, Vec<_>, Vec<_>) =
        progress::during("Looking for agents", looking)
            .await?
            .into_iter()
            .map(|it| (it.name, it.check, it.needs_token))
            .collect();
    output::heading("Agents")?;
    doctor::print(&checks)?;
    let mut titles: Vec<_> = checks.iter().map(|check| check.title.clone()).collect();
    titles.extend((!config.agents.contains_key("custom")).then(|| "A custom agent".to_owned()));
    let chosen = loop {
        let chosen = questions.choice("Which does the work?", &titles)?;
        if chosen < names.len() {
            break chosen;
        }
        output::line("It runs in the worktree, and reads the prompt on standard input.")?;
        output::line("Afterwards, allow its model's host with `nightjar sandbox allow`.")?;
        let typed = questions.text("Its command", "")?;
        match workspace::trying(home, async |setup| Ok(setup.custom_agent(&typed))).await? {
            Ok(edits) => return Ok(edits),
            Err(advice) => output::line(output::cell(advice))?,
        }
    };
    if let Some(host) = &tokens_needed[chosen] {
        output::line(format_args!("Afterwards, store its token with `nightjar auth set {host}`."))?;
    }
    if checks[chosen].verdict == Verdict::Fail {
        output::line(format_args!("No ticket will be taken until {} can run.", titles[chosen]))?;
    }
    Ok(vec![Edit::new("defaults.agent", &names[chosen])])
}
