//! What a custom agent says that it has used. It counts however the agent ends, so it is read
//! while the agent runs, and apart from the rest of the outcome file, which may be wrong.

use std::{fs, path::Path, time::Duration};

use nightjar_model::transcript::Usage;
use tokio::time::{Instant, sleep};

use crate::outcome::{self, OUTCOME_FILE};

/// Begins the name of the folder that holds a custom agent's outcome file.
pub(crate) const FOLDER_PREFIX: &str = "custom-agent-";
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A total at the cap may be the last report of an agent that is about to exit.
const TIME_TO_EXIT: Duration = Duration::from_secs(2);

/// `known`, raised to what `file` says. A file that is half written or lower takes nothing back.
pub(crate) fn read(file: &Path, known: Usage) -> Usage {
    raised(known, &String::from_utf8_lossy(&outcome::read_bytes(file).unwrap_or_default()))
}

/// `known`, raised to the figures in `text`. They are picked out, because it may not be JSON at all.
fn raised(known: Usage, text: &str) -> Usage {
    let number = |key: &str| {
        let key = format!("\"{key}\"");
        let values = text.split(&key).skip(1).filter_map(|rest| {
            // Without what ends it, a number may be half written.
            let (value, _) = rest.trim_start().strip_prefix(':')?.split_once([',', '}'])?;
            value.trim().trim_matches('"').trim().parse::<f64>().ok()
        });
        values.filter(|number| number.is_finite() && *number >= 0.0).reduce(f64::max)
    };
    let count = |key| number(key).map(|tokens| tokens.round() as u64);
    Usage {
        input_tokens: known.input_tokens.max(count("inputTokens")),
        output_tokens: known.output_tokens.max(count("outputTokens")),
        cost_usd: known.cost_usd.into_iter().chain(number("costUsd")).reduce(f64::max),
        ..known
    }
}

/// Keeps `known` up to date, and ends when the agent goes on although its budget is spent.
pub(crate) async fn follow(
    file: &Path,
    budget_usd: f64,
    known: &mut Usage,
    on_change: impl Fn(Usage),
) {
    let mut at_cap_since: Option<Instant> = None;
    loop {
        sleep(POLL_INTERVAL).await;
        let before = *known;
        *known = read(file, before);
        if *known != before {
            on_change(*known);
        }
        let has_risen = known.cost_usd > before.cost_usd;
        match at_cap_since {
            Some(since) if has_risen || since.elapsed() >= TIME_TO_EXIT => return,
            None if known.cost_usd >= Some(budget_usd) => at_cap_since = Some(Instant::now()),
            _ => {}
        }
    }
}

/// What a custom agent had reported when the worker died. It is given only once.
pub fn take_usage_left_in(scratch: &Path) -> Usage {
    let entries = fs::read_dir(scratch).into_iter().flatten().flatten();
    let folders = entries.filter(|it| it.file_name().to_string_lossy().starts_with(FOLDER_PREFIX));
    folders.fold(Usage::default(), |known, folder| {
        let usage = read(&folder.path().join(OUTCOME_FILE), known);
        fs::remove_dir_all(folder.path()).ok();
        usage
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_counts_whatever_else_is_in_the_file_and_is_never_taken_back() {
        let known = Usage { cost_usd: Some(2.0), ..Usage::default() };
        for (json, input_tokens, cost_usd) in [
            (r#"{"usage": {"inputTokens": 1200.0, "costUsd": 12}}"#, Some(1200), 12.0),
            (r#"{"usage": {"inputTokens": "many", "costUsd": "12"}}"#, None, 12.0),
            (r#"{"summary": 5, "usage": {"inputTokens": -1, "costUsd": 12}}"#, None, 12.0),
            ("{\"usage\": {\"costUsd\": 12}, \"summary\": \"two\nlines\"}", None, 12.0),
            (r#"{"usage": {"costUsd": 3}} {"usage": {"costUsd": 75}}"#, None, 75.0),
            (r#"{"summary": "I set \"costUsd\": 99, as asked"}"#, None, 2.0),
            (r#"{"usage": {"costUsd": 1}}"#, None, 2.0),
            (r#"{"usage": {"costUsd": "inf"}}"#, None, 2.0),
            (r#"{"summary": "done"}"#, None, 2.0),
            (r#"{"usage": {"cost"#, None, 2.0),
        ] {
            let usage = raised(known, json);
            assert_eq!(
                (usage.input_tokens, usage.cost_usd),
                (input_tokens, Some(cost_usd)),
                "{json}"
            );
        }
    }
}
