//! The text of each outsider's ticket as it was when a trusted person labelled it.

use nightjar_model::{
    Timestamp,
    ids::{Revision, TicketKey, TrackerProject},
};
use rusqlite::params;

use crate::{
    Store, StoreError,
    columns::{Millis, Text, text},
    runs::OF_TICKET,
};

impl Store {
    /// The text that a labelling vouched for. The first to ask says what that is.
    pub fn vouched_text(
        &self,
        tracker_project: &TrackerProject,
        key: &TicketKey,
        labelled_at: Timestamp,
        first_seen: Option<&Revision>,
    ) -> Result<Revision, StoreError> {
        let tracker = Text(&tracker_project.tracker);
        let key = Text(key);
        let at = Millis(labelled_at);
        self.execute(
            "INSERT OR IGNORE INTO vouched VALUES (?, ?, ?, ?, coalesce(?, ''))",
            params![tracker, tracker_project.project, key, at, first_seen.map(Text)],
        )?;
        let sql = format!("SELECT revision FROM vouched WHERE {OF_TICKET} AND labelled_at = ?");
        self.one(&sql, params![tracker, tracker_project.project, key, at], |row| {
            text(row, "revision")
        })
    }
}
