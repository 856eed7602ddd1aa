//! A custom agent with no model behind it. It knows the sample tasks, and no others.

use std::{
    env, fs,
    io::{self, Write},
    path::Path,
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::sample::{Change, Edit, Snag, TASKS};

/// The subcommand under which a program runs as the stand-in.
pub const COMMAND: &str = "stand-in-agent";
const STEP: Duration = Duration::from_millis(600);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Instant,
    /// Slow enough for a person to follow.
    Watchable,
}

impl Pace {
    pub fn slow_if(is_watched: bool) -> Self {
        if is_watched { Self::Watchable } else { Self::Instant }
    }
}

pub fn work(pace: Pace) -> io::Result<()> {
    let variable = |name| env::var(name).map_err(|_| io::Error::other("only the demo runs this"));
    let key = variable("NIGHTJAR_TASK")?;
    let outcome_file = variable("NIGHTJAR_OUTCOME")?;
    let say = |words: &str| {
        writeln!(io::stdout(), "{words}")?;
        thread::sleep(if pace == Pace::Watchable { STEP } else { Duration::ZERO });
        io::Result::Ok(())
    };

    let stage = variable("NIGHTJAR_STAGE")?;
    let finish = |mut outcome: Value| {
        outcome["usage"] = json!({"costUsd": 0});
        fs::write(&outcome_file, outcome.to_string())
    };
    if stage == "fix" {
        say("The stand-in leaves its edit as it is, so that you can see what becomes of it.")?;
        return finish(json!({}));
    }
    say("This is the demo's stand-in agent. It makes a prepared edit, and calls no model.")?;
    let is_first_attempt = !io::read_to_string(io::stdin())?.contains("# The last attempt");
    let make = |change: &Change| {
        let mut has_edited = false;
        for Edit { file, from, to } in change.edits {
            let text = fs::read_to_string(file).unwrap_or_default();
            if text.contains(from) && (to.is_empty() || !text.contains(to)) {
                say(&format!("Editing {file}"))?;
                crate::write(Path::new(file), &text.replacen(from, to, 1))?;
                has_edited = true;
            }
        }
        let summary = if has_edited { change.summary } else { "It has no other edit prepared." };
        say(summary).map(|()| format!("{summary} (Made by the demo's stand-in agent.)"))
    };
    let gives_up = |reason: &str| json!({"outcome": "failed", "reason": reason});
    let outcome = match (TASKS.iter().find(|task| task.key == key), stage.as_str()) {
        (None, _) => gives_up("the stand-in knows only the sample tasks"),
        (Some(_), "conflict") => gives_up("the stand-in cannot resolve a conflict"),
        (Some(task), "revise") => {
            json!({"summary": make(&task.after_review)?, "lesson": task.lesson})
        }
        (Some(task), _) => match task.snag.as_ref().filter(|_| is_first_attempt) {
            Some(Snag::Question(question)) => json!({"outcome": "question", "question": question}),
            Some(Snag::Failure(reason)) => gives_up(reason),
            None => json!({"summary": make(&task.work)?}),
        },
    };
    finish(outcome)
}
