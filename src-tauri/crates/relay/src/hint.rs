//! From a webhook's body to the one thing that is kept of it.

use nightjar_model::hint::Hint;
use serde::{Deserialize, de::IgnoredAny};

/// The fields of all three forges. No text is even read.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(alias = "merge_request")]
    pull_request: Option<Numbered>,
    issue: Option<Numbered>,
    #[serde(alias = "check_run", alias = "context")]
    check: Option<IgnoredAny>,
    object_kind: String,
    object_attributes: Option<Numbered>,
}

/// An issue or a pull request.
#[derive(Deserialize)]
struct Numbered {
    #[serde(alias = "iid")]
    number: Option<u32>,
    /// On an issue that is a pull request.
    pull_request: Option<IgnoredAny>,
}

pub(crate) fn of(body: &[u8]) -> Hint {
    let Payload { pull_request, issue, check, object_kind, object_attributes } =
        serde_json::from_slice(body).unwrap_or_default();
    let (pull, issue) = match object_kind.as_str() {
        "pipeline" | "build" => return Hint::Checks,
        _ if check.is_some() => return Hint::Checks,
        "merge_request" => (object_attributes, None),
        "issue" | "work_item" => (None, object_attributes),
        _ => (pull_request, issue),
    };
    match (pull, issue) {
        (Some(Numbered { number: Some(number), .. }), _)
        | (_, Some(Numbered { number: Some(number), pull_request: Some(_) })) => {
            Hint::Pull { number }
        }
        (_, Some(Numbered { number: Some(number), .. })) => Hint::Issue { number },
        _ => Hint::Anything,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_forges_events_come_to_what_changed() {
        for (body, hint) in [
            (r#"{"review": {}, "pull_request": {"number": 7}}"#, Hint::Pull { number: 7 }),
            (r#"{"issue": {"number": 7, "pull_request": {}}}"#, Hint::Pull { number: 7 }),
            (r#"{"issue": {"number": 7, "pull_request": null}}"#, Hint::Issue { number: 7 }),
            (
                r#"{"object_kind": "note", "object_attributes": {"id": 1}, "merge_request": {"iid": 7}}"#,
                Hint::Pull { number: 7 },
            ),
            (
                r#"{"object_kind": "issue", "object_attributes": {"iid": 7}}"#,
                Hint::Issue { number: 7 },
            ),
            (r#"{"object_kind": "pipeline", "merge_request": null}"#, Hint::Checks),
            (r#"{"context": "ci", "state": "failure"}"#, Hint::Checks),
            (r#"{"ref": "refs/heads/main"}"#, Hint::Anything),
            ("payload=%7B", Hint::Anything),
        ] {
            assert_eq!(of(body.as_bytes()), hint, "{body}");
        }
    }
}
