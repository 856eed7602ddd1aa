//! The manual, for the Help page and for the entry that a message leads to.

use axum::{Json, extract::Path};
use nightjar_model::help::HelpTopic;

use crate::{
    error::{Answer, Code},
    manual::{self, HelpEntry, ManualPage},
};

pub(super) async fn pages() -> Json<Vec<ManualPage>> {
    Json(manual::pages())
}

pub(super) async fn entry(Path(topic): Path<HelpTopic>) -> Answer<HelpEntry> {
    let entry = manual::entries().into_iter().find(|entry| entry.topic == topic);
    entry.map(Json).ok_or_else(|| Code::NotFound.saying("the manual has no such entry"))
}
