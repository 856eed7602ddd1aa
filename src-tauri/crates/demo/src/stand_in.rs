//! A custom agent with no model behind it. It knows the sample tasks, and no others.

use std::{
    env, fs,
    io::{self, Write},
    thread,
    time::Duration,
};

use serde_json::json;

use crate::sample::TASKS;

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

    if variable("NIGHTJAR_STAGE")? == "fix" {
        return say(
            "The stand-in leaves its edit as it is, so that you can see what becomes of it.",
        );
    }
    say("This is the demo's stand-in agent. It makes a prepared edit, and calls no model.")?;
    let outcome = match TASKS.iter().find(|task| task.key == key && !task.edits.is_empty()) {
        Some(task) => {
            for edit in task.edits {
                say(&format!("Editing {}", edit.file))?;
                fs::write(
                    edit.file,
                    fs::read_to_string(edit.file)?.replacen(edit.from, edit.to, 1),
                )?;
            }
            say(task.summary)?;
            json!({"summary": format!("{} (Made by the demo's stand-in agent.)", task.summary)})
        }
        None => json!({"outcome": "failed", "reason": "the stand-in knows only the sample tasks"}),
    };
    fs::write(outcome_file, outcome.to_string())
}
