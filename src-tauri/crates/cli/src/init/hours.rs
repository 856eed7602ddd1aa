//! The working hours, and what goes with them.

use anyhow::Result;
use nightjar_model::{
    config::{Config, edit::Edit},
    schedule::PRESETS,
};

use super::{answers::Answers, questions::Questions::Asked};
use crate::args::InitArgs;

const ACTIVE: &str = "worker.schedule.active";

/// A new workspace with no hours of its own gets the first preset.
pub(super) fn from_flags(config: &Config, args: &InitArgs) -> Vec<Edit> {
    let preset = |id: &str| PRESETS.iter().find(|preset| preset.id.eq_ignore_ascii_case(id.trim()));
    let schedule = &config.worker.schedule;
    let has_hours = !(schedule.active.is_empty() && schedule.blocked.is_empty());
    let hours = match &args.hours[..] {
        [] if has_hours || !config.repos.is_empty() => None,
        [] => Some(Edit::new(ACTIVE, PRESETS[0].active)),
        given => {
            let windows = given
                .iter()
                .flat_map(|it| preset(it).map_or(vec![it.as_str()], |it| it.active.into()));
            Some(Edit::new(ACTIVE, Vec::from_iter(windows)))
        }
    };
    let others = [
        args.timezone.as_ref().map(|zone| Edit::new("worker.schedule.timezone", zone)),
        args.no_keep_awake.then(|| Edit::new("worker.keep_awake", false)),
        args.evening_questions.then(|| Edit::new("evening.ask_questions", true)),
    ];
    hours.into_iter().chain(others.into_iter().flatten()).collect()
}

pub(super) fn choose(answers: &mut Answers<'_>) -> Result<()> {
    let choices = PRESETS.map(|preset| format!("{}: {}", preset.name, preset.description));
    let chosen = PRESETS[Asked.choice("When may it take tickets?", &choices)?];
    answers.edits.push(Edit::new(ACTIVE, chosen.active));
    if chosen.active.is_empty() {
        return Ok(());
    }
    let config = answers.config()?;
    for (path, is_on, question) in [
        (
            "worker.keep_awake",
            config.worker.keep_awake,
            "Keep the machine awake for these hours, on mains power? A closed lid still sends it to sleep",
        ),
        (
            "evening.ask_questions",
            config.evening.ask_questions,
            "Have an agent read the night's tickets an hour before, and ask while you are awake? It costs a short run for each",
        ),
    ] {
        if Asked.agrees(question, is_on)? != is_on {
            answers.edits.push(Edit::new(path, !is_on));
        }
    }
    Ok(())
}
