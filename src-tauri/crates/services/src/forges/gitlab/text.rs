//! Keeping GitLab from acting on the text that Nightjar posts.

use std::sync::LazyLock;

use nightjar_model::text::pattern;
use regex::Regex;
use serde::de::IgnoredAny;

use crate::http::{self, Api, HttpError};

/// Disarms quick actions. GitLab obeys a line such as `/merge` in any description or note, unless a
/// space comes first.
pub(crate) fn without_quick_actions(markdown: &str) -> String {
    let lines = markdown.split_inclusive(['\n', '\r']);
    lines.flat_map(|line| [if line.starts_with('/') { " " } else { "" }, line]).collect()
}

/// Breaks the mentions in a title, since GitLab notifies those whom a title names. A title goes
/// into git, so a space follows the `@` only where GitLab has a user or a group of that name.
pub(crate) async fn title_without_mentions(api: &Api, title: &str) -> Result<String, HttpError> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\B)@\w(?:[\w./-]*\w)?"));
    let mut safe = String::new();
    let mut done = 0;
    for mention in MENTION.find_iter(title) {
        let name = &mention.as_str()[1..];
        let users = http::with_query(api.url(["users"]), [("username", name)]);
        let is_somebody = name.eq_ignore_ascii_case("all")
            || !api.get::<Vec<IgnoredAny>>(users).await?.is_empty()
            || http::if_allowed(api.get::<IgnoredAny>(api.url(["groups", name])).await)?.is_some();
        if is_somebody {
            safe.extend([&title[done..=mention.start()], " "]);
            done = mention.start() + 1;
        }
    }
    Ok(safe + &title[done..])
}
