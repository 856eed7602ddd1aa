//! Jira's replies, and how they become Nightjar's own types.
//!
//! Jira leaves out a field that a project hides, and the user of an anonymous or automatic change.

use nightjar_model::{
    Timestamp,
    config::TrackerSettings,
    ids::TicketKey,
    issue::{Blocker, Blockers, Issue},
    text::one_line,
    ticket::DEFAULT_PRIORITY,
    trust::{Act, ActKind, Person},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use url::Url;

use super::edition::markdown;
use crate::{
    http,
    trackers::statuses::{self, Phase, Status},
};

/// What to ask for to get `Fields`.
pub(super) const FIELDS: &str =
    "summary,description,status,priority,labels,components,project,creator,issuelinks,updated";

/// A ticket, with the fields that were asked for. `fields` is absent if it has none of them.
#[derive(Deserialize)]
pub(super) struct Record<F = Option<IgnoredAny>> {
    pub id: String,
    pub key: String,
    pub fields: F,
}

#[derive(Deserialize)]
pub(super) struct Fields {
    summary: String,
    /// Rich text: a document on Cloud, and a string on Data Center.
    #[serde(default)]
    description: Value,
    status: StatusRecord,
    pub priority: Option<Id>,
    labels: Option<Vec<String>>,
    components: Option<Vec<Named>>,
    project: Project,
    creator: Option<User>,
    issuelinks: Option<Vec<Link>>,
    updated: String,
}

#[derive(Deserialize)]
pub(super) struct StatusField {
    pub status: StatusRecord,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StatusRecord {
    name: String,
    status_category: Option<Keyed>,
}

#[derive(PartialEq, Deserialize)]
pub(super) struct Id {
    pub id: String,
}

#[derive(Deserialize)]
pub(super) struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct Keyed {
    pub key: String,
}

#[derive(Deserialize)]
struct Project {
    key: String,
    name: String,
}

/// Cloud has `accountId` and Data Center `name`. Privacy settings may hide the rest.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct User {
    display_name: Option<String>,
    account_id: Option<String>,
    name: Option<String>,
    email_address: Option<String>,
    account_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Link {
    #[serde(rename = "type")]
    kind: LinkType,
    /// `None` for a link that leads the other way.
    inward_issue: Option<Record<Option<StatusField>>>,
}

#[derive(Deserialize)]
struct LinkType {
    name: Option<String>,
    inward: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CommentRecord {
    pub id: String,
    pub author: Option<User>,
    /// Rich text, like a description.
    #[serde(default)]
    pub body: Value,
    pub created: Timestamp,
    pub visibility: Option<IgnoredAny>,
    pub jsd_public: Option<bool>,
    properties: Option<Vec<Property>>,
}

/// Any app may store any JSON on a comment.
#[derive(Deserialize)]
struct Property {
    key: String,
    #[serde(default)]
    value: Value,
}

#[derive(Deserialize)]
pub(super) struct ChangelogEntry {
    author: Option<User>,
    created: Timestamp,
    items: Option<Vec<Change>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Change {
    field: Option<String>,
    from_string: Option<String>,
    to_string: Option<String>,
}

pub(super) fn person(user: Option<&User>) -> Person {
    let nobody = User::default();
    let user = user.unwrap_or(&nobody);
    let handles = [&user.account_id, &user.name, &user.email_address];
    let person = Person::new(
        user.display_name.as_deref().unwrap_or_default(),
        handles.into_iter().filter_map(Option::as_deref),
    );
    let is_customer = user.account_type.as_deref() == Some("customer");
    Person { is_guest: person.is_guest || is_customer, ..person }
}

impl StatusRecord {
    pub(super) fn read(&self) -> Status<'_> {
        let phase = match self.status_category.as_ref().map(|it| it.key.as_str()) {
            Some("done") => Phase::Closed,
            Some("indeterminate") => Phase::Started,
            _ if self.name == "Backlog" => Phase::Backlog,
            _ => Phase::Unstarted,
        };
        Status { name: &self.name, phase }
    }
}

impl CommentRecord {
    pub(super) fn property(&self, key: &str) -> Option<&Value> {
        self.properties.as_ref()?.iter().find(|it| it.key == key).map(|it| &it.value)
    }
}

impl Link {
    /// The linked ticket, if that blocks this one.
    fn blocker(&self) -> Option<Blocker> {
        let other = self.inward_issue.as_ref()?;
        let blocks = self.kind.name.as_deref() == Some("Blocks")
            || self.kind.inward.as_ref().is_some_and(|words| words.contains("blocked by"));
        let is_closed =
            other.fields.as_ref().is_some_and(|it| it.status.read().phase == Phase::Closed);
        blocks.then(|| Blocker { name: other.key.clone(), is_open: !is_closed })
    }
}

pub(super) fn issue(
    record: &Record<Fields>,
    front_page: &Url,
    settings: &TrackerSettings,
) -> Issue {
    let Record { key, fields, .. } = record;
    let status = fields.status.read();
    let blockers = fields.issuelinks.iter().flatten().filter_map(Link::blocker);
    Issue {
        key: TicketKey::new(key),
        title: one_line(&fields.summary),
        description: markdown(&fields.description),
        url: http::join(front_page, ["browse", key]).into(),
        author: person(fields.creator.as_ref()),
        column: status.column(&settings.statuses),
        is_closed: status.phase == Phase::Closed,
        priority: DEFAULT_PRIORITY,
        projects: vec![fields.project.key.clone(), fields.project.name.clone()],
        labels: fields.labels.clone().unwrap_or_default(),
        components: fields.components.iter().flatten().map(|it| it.name.clone()).collect(),
        blockers: Blockers::Listed(blockers.collect()),
        stamp: fields.updated.clone(),
    }
}

pub(super) fn acts(changelog: Vec<ChangelogEntry>, settings: &TrackerSettings) -> Vec<Act> {
    let kind_of = |change: Change| {
        let before = change.from_string.unwrap_or_default();
        let after = change.to_string.unwrap_or_default();
        let mut added =
            after.split_whitespace().filter(|label| before.split(' ').all(|old| old != *label));
        match change.field?.as_str() {
            "summary" | "description" => Some(ActKind::Edited),
            "labels" if added.any(|label| statuses::is_asked_for(settings, label)) => {
                Some(ActKind::Labelled)
            }
            "status" if statuses::is_ready(settings, &after) => Some(ActKind::Labelled),
            _ => None,
        }
    };
    let mut acts = Vec::new();
    for entry in changelog {
        for kind in entry.items.unwrap_or_default().into_iter().filter_map(kind_of) {
            acts.push(Act { kind, by: person(entry.author.as_ref()), at: entry.created });
        }
    }
    acts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_ticket_may_lack_every_field_that_a_project_can_hide() {
        let record = json!({"id": "1", "key": "APP-1", "fields": {
            "summary": "t", "status": {"name": "To Do"}, "project": {"key": "APP", "name": "App"},
            "updated": "2026-01-02T03:04:05.678+0100", "priority": null, "creator": null,
            "issuelinks": [{"type": {"name": "Blocks"}, "outwardIssue": {"id": "2", "key": "APP-2"}}],
        }});
        let Record::<Fields> { fields, .. } = http::read(&record, "").unwrap();
        assert!(
            markdown(&fields.description).is_empty() && person(fields.creator.as_ref()).is_guest
        );
        assert_eq!(fields.issuelinks.unwrap()[0].blocker(), None);
        assert!(http::read::<Record>(&json!({"id": "1", "key": "APP-1"}), "").is_ok());
    }

    #[test]
    fn a_change_needs_a_time_but_no_author() {
        let entry = json!({"created": "2026-01-02T03:04:05.000+0100", "items": [{"field": "labels", "fromString": null}]});
        let entry: ChangelogEntry = http::read(&entry, "").unwrap();
        assert_eq!(entry.created.to_rfc3339(), "2026-01-02T02:04:05+00:00");
        let undated = http::read::<ChangelogEntry>(&json!({"items": []}), "");
        assert_eq!(undated.err().unwrap(), "missing field `created`");
    }
}
