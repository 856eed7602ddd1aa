//! `explain`: an entry of the manual's troubleshooting pages, found by its topic or its message.

use anyhow::{Result, bail};
use nightjar_api::manual::{self, HelpEntry};
use nightjar_model::{help::HelpTopic, text::pattern};

use crate::output;

/// Less of a message, such as "the token", is in too many others.
const MIN_TELLING_CHARS: usize = 15;
/// Shorter words, such as "the" and "why", say nothing about the subject.
const MIN_WORD_CHARS: usize = 4;

/// What follows a message that the manual has an entry for.
pub(crate) fn pointer(topic: HelpTopic) -> String {
    format!("More: nightjar explain {topic}")
}

pub(crate) fn print(words: &str) -> Result<()> {
    let entries = manual::entries();
    match find(&entries, words)[..] {
        [] => bail!("no entry has those words. `nightjar explain` lists them all"),
        [entry] => {
            output::heading(entry.title)?;
            // A link's words say enough, and its address is no use in a terminal.
            let text = pattern(r"\[([^\]]+)\]\([^)]+\)").replace_all(entry.text, "$1").into_owned();
            Ok(output::line(format_args!("\n{text}"))?)
        }
        ref several => {
            Ok(output::table(several.iter().map(|it| [it.topic.to_string(), it.title.into()]))?)
        }
    }
}

/// The entry of that topic, or else the one that quotes the message best, or else those that have
/// the most of its words.
fn find<'a>(entries: &'a [HelpEntry], words: &str) -> Vec<&'a HelpEntry> {
    let words = plain(words);
    let named = entries.iter().find(|it| it.topic.to_string() == words.replace(' ', "-"));
    let best_quote = entries.iter().max_by_key(|it| quoted_chars(it, &words));
    if let Some(entry) =
        named.or(best_quote.filter(|it| quoted_chars(it, &words) >= MIN_TELLING_CHARS))
    {
        return vec![entry];
    }
    let telling = Vec::from_iter(
        words.split(|c: char| !c.is_alphanumeric()).filter(|it| it.len() >= MIN_WORD_CHARS),
    );
    let count_in =
        |text: &str| telling.iter().filter(|word| text.to_lowercase().contains(*word)).count();
    let score = |entry: &HelpEntry| 2 * count_in(entry.title) + count_in(entry.text);
    let best = entries.iter().map(score).max().filter(|best| *best > 0 || words.is_empty());
    entries.iter().filter(|entry| Some(score(entry)) == best).collect()
}

/// How much of `message` is in the best of the quotations of `entry`. There, `…` stands for what varies.
fn quoted_chars(entry: &HelpEntry, message: &str) -> usize {
    let matching_chars = |quotation: &str| {
        let clauses = quotation.split(['…', '.', ',', ':']).map(plain);
        clauses.filter(|clause| message.contains(clause)).map(|clause| clause.len()).sum()
    };
    entry
        .text
        .lines()
        .filter_map(|line| line.strip_prefix('>'))
        .map(matching_chars)
        .max()
        .unwrap_or(0)
}

/// Without what a shell or a copy may change: letter case, spacing and backticks.
fn plain(text: &str) -> String {
    Vec::from_iter(text.to_lowercase().replace('`', "").split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use nightjar_model::start_conditions::StartRefusal;

    use super::*;

    fn topics(words: &str) -> Vec<HelpTopic> {
        find(&manual::entries(), words).iter().map(|it| it.topic).collect()
    }

    #[test]
    fn an_entry_is_found_by_its_topic_its_title_or_its_message() {
        for words in ["there-is-no-sandbox", " There is  no SANDBOX"] {
            assert_eq!(topics(words), [HelpTopic::ThereIsNoSandbox]);
        }
        let rejected = "app is held: example.com rejects the token. Replace it with `nightjar auth set example.com`";
        assert_eq!(topics(rejected), [HelpTopic::TheTokenIsRejected]);
        for (words, topic) in [
            ("the cap of $50 in 24 hours is reached", HelpTopic::ADailyCapIsReached),
            ("the remote does not let git in with this token", HelpTopic::TheTokenIsRejected),
            (
                "The sandbox blocked example.com. Add what the work needs to allow_hosts",
                HelpTopic::ACheckOrTheSetUpFailed,
            ),
            ("why did nothing run last night?", HelpTopic::NothingRanLastNight),
        ] {
            assert_eq!(topics(words), [topic], "{words}");
        }
        for refusal in [
            StartRefusal::Paused,
            StartRefusal::RunCap(50),
            StartRefusal::LikeFailures,
            StartRefusal::LoggedOut("claude".into()),
            StartRefusal::LowBattery(20),
        ] {
            assert_eq!(topics(&refusal.to_string()), [refusal.help()], "{refusal}");
        }
        assert_eq!(topics("").len(), manual::entries().len());
        assert_eq!(topics("a wombat"), []);
    }
}
