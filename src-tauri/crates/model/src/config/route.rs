//! A rule that sends tickets to a repository.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ids::Name;

/// A ticket matches if it has all that the rule names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields, rename = "RouteRule")]
pub struct Route {
    /// The ticket's project or team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// A label of the ticket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// A Jira component of the ticket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    /// Who gets the tickets that match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub employee: Option<Name>,
}
