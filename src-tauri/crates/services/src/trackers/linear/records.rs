//! Linear's replies to the queries in `documents`.

use nightjar_model::{Timestamp, issue::Blocker, trust::Person};
use serde::Deserialize;

use crate::trackers::statuses::{Phase, Status};

/// The types of state in which a ticket is closed.
pub(super) const CLOSED: [&str; 3] = ["completed", "canceled", "duplicate"];

/// One page of a list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page<T> {
    pub nodes: Vec<T>,
    pub page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageInfo {
    pub has_next_page: bool,
    pub end_cursor: Option<String>,
}

/// A list that is not paged through.
#[derive(Deserialize)]
pub(super) struct Nodes<T> {
    pub nodes: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    pub identifier: String,
    pub title: String,
    pub description: Option<String>,
    pub url: String,
    /// 1 is urgent, 4 is low and 0 is none.
    pub priority: f64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// `None` if an integration made it, or the user has been deleted.
    pub creator: Option<User>,
    pub state: State,
    pub team: TeamNames,
    pub project: Option<Named>,
    pub labels: Page<Named>,
    pub inverse_relations: Page<Relation>,
    pub comments: Nodes<Id>,
}

#[derive(Deserialize)]
pub(super) struct User {
    id: String,
    name: String,
    email: String,
    guest: bool,
    app: bool,
}

#[derive(Deserialize)]
pub(super) struct State {
    name: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
pub(super) struct Id {
    pub id: String,
}

#[derive(Deserialize)]
pub(super) struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct TeamNames {
    pub key: String,
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct Team {
    pub id: String,
    pub key: String,
}

#[derive(Deserialize)]
pub(super) struct TeamState {
    pub name: String,
    pub team: TeamKey,
}

#[derive(Deserialize)]
pub(super) struct TeamKey {
    pub key: String,
}

#[derive(Deserialize)]
pub(super) struct Relation {
    #[serde(rename = "type")]
    kind: String,
    issue: RelatedIssue,
}

#[derive(Deserialize)]
struct RelatedIssue {
    identifier: String,
    state: StateType,
}

#[derive(Deserialize)]
struct StateType {
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CommentRecord {
    pub id: String,
    pub body: String,
    pub created_at: Timestamp,
    /// `None` if an integration wrote it.
    pub user: Option<User>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HistoryEntry {
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub actor: Option<User>,
    pub to_title: Option<String>,
    pub updated_description: Option<bool>,
    pub added_labels: Option<Vec<Named>>,
    pub to_state: Option<Named>,
}

/// A ticket, with the states that it can be moved to.
#[derive(Deserialize)]
pub(super) struct IssueStates {
    pub id: String,
    pub estimate: Option<f64>,
    pub state: State,
    pub team: Workflow,
}

#[derive(Deserialize)]
pub(super) struct Workflow {
    pub id: String,
    pub states: Nodes<WorkflowState>,
}

#[derive(Deserialize)]
pub(super) struct WorkflowState {
    pub id: String,
    pub position: f64,
    #[serde(flatten)]
    pub state: State,
}

/// A guest is no member, and neither is an app, through which anybody may write.
pub(super) fn person(user: Option<&User>) -> Person {
    let Some(user) = user else { return Person::with_login("") };
    let person = Person::new(&user.name, [&*user.id, &user.email]);
    Person { is_guest: person.is_guest || user.guest || user.app, ..person }
}

impl State {
    pub(super) fn read(&self) -> Status<'_> {
        let phase = match self.kind.as_str() {
            closed if CLOSED.contains(&closed) => Phase::Closed,
            "started" => Phase::Started,
            "unstarted" => Phase::Unstarted,
            _ => Phase::Backlog,
        };
        Status { name: &self.name, phase }
    }
}

impl Relation {
    /// The related ticket, if that blocks this one.
    pub(super) fn blocker(self) -> Option<Blocker> {
        let is_open = !CLOSED.contains(&self.issue.state.kind.as_str());
        (self.kind == "blocks").then_some(Blocker { name: self.issue.identifier, is_open })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::http::read;

    #[test]
    fn what_an_integration_made_has_no_user() {
        let at = "2026-01-02T03:04:05.678Z";
        let none = json!({"nodes": [], "pageInfo": {"hasNextPage": false}});
        let issue = json!({
            "identifier": "APP-1", "title": "t", "description": null, "url": "u", "priority": 0,
            "createdAt": at, "updatedAt": at, "creator": null, "project": null,
            "state": {"name": "Triage", "type": "triage"}, "team": {"key": "APP", "name": "App"},
            "labels": none, "inverseRelations": none, "comments": {"nodes": []},
        });
        assert!(person(read::<Record>(&issue, "").unwrap().creator.as_ref()).is_guest);
        let entry = json!({
            "createdAt": at, "updatedAt": at, "actor": null, "toTitle": null,
            "updatedDescription": null, "addedLabels": null, "toState": null,
        });
        assert!(read::<HistoryEntry>(&entry, "").is_ok());
    }
}
