//! The workflows that a person has asked for.

use nightjar_model::{
    Timestamp,
    ids::{Name, RepoName},
    request::{RequestId, RequestKind, RequestOutcome},
};
use rusqlite::{Row, params};

use crate::{
    Store, StoreError,
    columns::{Text, text},
};

#[derive(PartialEq, Eq)]
pub struct WorkflowRequest {
    pub workflow: Name,
    pub repo: RepoName,
    pub input: String,
}

impl Store {
    /// Also returns the request for that workflow that now waits, which may be an earlier one.
    pub fn request_workflow(
        &self,
        request: &WorkflowRequest,
        now: Timestamp,
    ) -> Result<(RequestId, WorkflowRequest), StoreError> {
        let waiting = self.one(
            "INSERT INTO workflow_requests VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET input = input RETURNING *",
            params![Text(&request.workflow), Text(&request.repo), request.input],
            read_request,
        )?;
        Ok((self.add_request(RequestKind::Workflow, request.workflow.as_str(), now)?, waiting))
    }

    pub fn workflow_requests(&self) -> Result<Vec<WorkflowRequest>, StoreError> {
        self.all("SELECT * FROM workflow_requests ORDER BY rowid", [], read_request)
    }

    pub fn end_workflow_request(
        &self,
        workflow: &Name,
        outcome: &RequestOutcome,
    ) -> Result<(), StoreError> {
        self.answer_request(RequestKind::Workflow, workflow.as_str(), outcome)?;
        self.execute("DELETE FROM workflow_requests WHERE workflow = ?", [Text(workflow)])
    }
}

fn read_request(row: &Row<'_>) -> rusqlite::Result<WorkflowRequest> {
    Ok(WorkflowRequest {
        workflow: text(row, "workflow")?,
        repo: text(row, "repo")?,
        input: row.get("input")?,
    })
}
