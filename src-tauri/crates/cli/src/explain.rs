//! `explain`: an entry of the manual's troubleshooting pages, found by its topic or its message.

use anyhow::{Result, bail};
use nightjar_api::manual::{self, HelpEntry};
use nightjar_model::{help::HelpTopic, text::pattern};

use crate::output;

/// A shorter piece of a message, such as "the token", is in too many others.
const MIN_TELLING_CHARS: usize = 15;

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

/// The entry of that topic, or else those that quote the message best, or else those with the words.
fn find<'a>(entries: &'a [HelpEntry], words: &str) -> Vec<&'a HelpEntry> {
    let words = plain(words);
    let named = entries.iter().find(|it| it.topic.to_string() == words.replace(' ', "-"));
    let best_quote = entries.iter().max_by_key(|it| quoted_chars(it, &words));
    match named.or(best_quote.filter(|it| quoted_chars(it, &words) > 0)) {
        Some(entry) => vec![entry],
        None => entries
            .iter()
            .filter(|it| plain(&[it.title, it.text].join(" ")).contains(&words))
            .collect(),
    }
}

/// The length of the longest piece of `message` that `entry` quotes. In a quotation, `…` stands for
/// what varies.
fn quoted_chars(entry: &HelpEntry, message: &str) -> usize {
    let quotations = entry.text.lines().filter_map(|line| line.strip_prefix('>'));
    let pieces = quotations.flat_map(|line| line.split('…')).map(plain);
    let found = pieces.filter(|piece| piece.len() >= MIN_TELLING_CHARS && message.contains(piece));
    found.map(|piece| piece.len()).max().unwrap_or(0)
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
