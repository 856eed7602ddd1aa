//! The manual, which is built in, so that the window and the terminal can show it with no network.

use include_dir::{Dir, include_dir};
use nightjar_model::help::HelpTopic;
use serde::Serialize;
use strum::VariantArray;
use ts_rs::TS;

static MANUAL: Dir<'_> = include_dir!("$OUT_DIR/manual");

#[derive(Serialize, TS)]
pub struct ManualPage {
    /// Such as `guides/hours.md`.
    pub path: String,
    /// Markdown.
    pub text: &'static str,
}

/// What a troubleshooting page says about one kind of message.
#[derive(Serialize, TS)]
pub struct HelpEntry {
    pub topic: HelpTopic,
    /// The path of its page.
    pub page: String,
    pub title: &'static str,
    /// Markdown.
    pub text: &'static str,
}

pub fn pages() -> Vec<ManualPage> {
    pages_in(&MANUAL)
}

fn pages_in(folder: &'static Dir<'static>) -> Vec<ManualPage> {
    let own = folder.files().map(|file| ManualPage {
        path: file.path().to_string_lossy().replace('\\', "/"),
        text: file.contents_utf8().unwrap_or_default(),
    });
    own.chain(folder.dirs().flat_map(pages_in)).collect()
}

/// In the manual's order.
pub fn entries() -> Vec<HelpEntry> {
    let mut entries = Vec::new();
    for page in pages().iter().filter(|page| page.path.starts_with("troubleshooting/")) {
        let sections = page.text.split("\n## ").skip(1).filter_map(|it| it.split_once('\n'));
        for (title, text) in sections.map(|(title, text)| (title.trim(), text.trim())) {
            let anchor = title.to_lowercase().replace(' ', "-");
            let topic = HelpTopic::VARIANTS.iter().find(|topic| topic.to_string() == anchor);
            let page = page.path.clone();
            entries.extend(topic.map(|&topic| HelpEntry { topic, page, title, text }));
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_topic_has_one_entry() {
        let entries = entries();
        for topic in HelpTopic::VARIANTS {
            let found = Vec::from_iter(entries.iter().filter(|it| it.topic == *topic));
            assert!(matches!(found[..], [entry] if !entry.text.is_empty()), "{topic}");
            assert_eq!(serde_json::json!(topic), topic.to_string());
        }
    }
}
