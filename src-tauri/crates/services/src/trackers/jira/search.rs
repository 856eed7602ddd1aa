//! The query as JQL, and the pages of its answer.

use std::sync::LazyLock;

use nightjar_model::{config::TrackerSettings, text::pattern};
use regex::Regex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{Edition, Jira, records::Record};
use crate::{
    http::{self, HttpError},
    trackers::{Result, TrackerError, USUAL_LABEL},
};

/// A quoted string is matched first, so that the words are found only outside one.
static ORDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(\border\s+by\b)"#));

/// Cloud pages by token, and Data Center by position.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<F> {
    issues: Vec<Record<F>>,
    next_page_token: Option<String>,
    total: Option<usize>,
}

impl Jira {
    /// The query's condition, and its own order if it has one.
    pub(super) fn query(&self) -> (String, Option<&str>) {
        let TrackerSettings { query, project, .. } = &self.source.settings;
        let order =
            ORDER.captures_iter(query).find_map(|found| found.get(1)).map(|words| words.start());
        let usual = format!("labels = {USUAL_LABEL}");
        let own = Some(query[..order.unwrap_or(query.len())].trim())
            .filter(|it| !it.is_empty())
            .unwrap_or(&usual);
        let project = project
            .as_ref()
            .map(|key| format!(" AND project = {}", json!(key)))
            .unwrap_or_default();
        (format!("({own}){project} AND statusCategory != Done"), order.map(|start| &query[start..]))
    }

    /// Reads every page of a search. On Cloud a short page need not be the last.
    pub(super) async fn search<F: DeserializeOwned>(
        &self,
        mut request: Value,
    ) -> Result<Vec<Record<F>>> {
        let url = self.api.url(self.edition.search_route().iter().copied());
        let mut found = Vec::new();
        request["maxResults"] = 100.into();
        for _ in 0..http::MAX_ITEMS / 20 {
            let page = self.api.post_query(url.clone(), &request).await;
            let page: Page<F> = self.source.explain(page).map_err(TrackerError::blaming_query)?;
            let is_empty = page.issues.is_empty();
            found.extend(page.issues);
            match (self.edition, page.next_page_token) {
                (Edition::Cloud, Some(token)) => request["nextPageToken"] = token.into(),
                (Edition::DataCenter, _) if !is_empty && page.total > Some(found.len()) => {
                    request["startAt"] = found.len().into()
                }
                _ => return Ok(found),
            }
            if found.len() > http::MAX_ITEMS {
                break;
            }
        }
        Err(HttpError::TooMany { host: self.source.host.to_string() }.into())
    }
}
