//! What differs between Jira Cloud and Data Center.

use nightjar_model::issue::Marker;
use serde_json::{Value, json};

use super::records::CommentRecord;
use crate::markup;

/// The name of the property, and the start of the anchor, that holds a marker.
const MARK: &str = "nightjar";
/// The property that says who sees a comment in Jira Service Management.
const AUDIENCE: &str = "sd.public.comment";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edition {
    Cloud,
    DataCenter,
}

impl Edition {
    pub(super) fn version(self) -> &'static str {
        if self == Self::Cloud { "3" } else { "2" }
    }

    pub(super) fn search_route(self) -> &'static [&'static str] {
        if self == Self::Cloud { &["search", "jql"] } else { &["search"] }
    }

    pub(super) fn rich_text(self, markdown: &str) -> Value {
        if self == Self::Cloud {
            markup::to_adf(markdown)
        } else {
            markup::to_wiki(markdown).into()
        }
    }

    /// The request body for a comment. It is marked as internal, or a service desk would show it to
    /// its customer. Other projects ignore the mark.
    pub(super) fn comment(self, markdown: &str, marker: &Marker) -> Value {
        let internal = json!({"key": AUDIENCE, "value": {"internal": true}});
        match self {
            Self::Cloud => json!({
                "body": markup::to_adf(markdown),
                "properties": [{"key": MARK, "value": {"marker": marker.to_string()}}, internal],
            }),
            Self::DataCenter => json!({
                "body": format!("{}\n{{anchor:{MARK}-{marker}}}", markup::to_wiki(markdown)),
                "properties": [internal],
            }),
        }
    }
}

/// Whether a comment is restricted to a role or a group, or is a service desk's internal note.
pub(super) fn is_private(comment: &CommentRecord) -> bool {
    let is_internal =
        |audience: &Value| audience["internal"] == true || audience["internal"] == "true";
    comment.visibility.is_some()
        || comment.jsd_public == Some(false)
        || comment.property(AUDIENCE).is_some_and(is_internal)
}

pub(super) fn marker_of(comment: &CommentRecord) -> Option<Marker> {
    if let Some(property) = comment.property(MARK) {
        return Marker::parse(property["marker"].as_str()?);
    }
    let last_line = comment.body.as_str()?.lines().last()?;
    Marker::parse(
        last_line.strip_prefix(&format!("{{anchor:{MARK}-"))?.trim_end().strip_suffix('}')?,
    )
}

pub(super) fn markdown(rich_text: &Value) -> String {
    rich_text.as_str().map_or_else(|| markup::from_adf(rich_text), markup::from_wiki)
}
