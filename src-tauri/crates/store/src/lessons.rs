//! The lessons that rounds have proposed, until the user has decided on them.

use nightjar_model::{
    ids::RunId,
    lesson::{Lesson, LessonSource, OfferedLesson},
};
use rusqlite::params;
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Text, text},
};

/// With more, the oldest are offered first.
const MAX_OFFERED: u32 = 10;

impl Store {
    /// Only the first call for a round counts.
    pub fn keep_lesson(
        &self,
        round: RunId,
        lesson: &Lesson,
        sources: &[LessonSource],
    ) -> Result<(), StoreError> {
        let sql = "INSERT OR IGNORE INTO lessons (run_id, text, sources) VALUES (?, ?, ?)";
        self.execute(sql, params![round.0, Text(lesson), json!(sources)])
    }

    /// Those whose pull requests have been merged. One that repeats an earlier one is left out, also
    /// if the user has turned that down.
    pub fn offered_lessons(&self) -> Result<Vec<OfferedLesson>, StoreError> {
        let sql = "SELECT min(lessons.run_id) AS id, text, sources, round.repo, round.pr_url FROM lessons
            JOIN runs AS round ON round.id = lessons.run_id JOIN runs AS opener ON opener.id = round.parent_id
            WHERE opener.pr_merged GROUP BY round.repo, searchable(text) HAVING NOT sum(is_decided) ORDER BY 1 LIMIT ?";
        self.all(sql, [MAX_OFFERED], |row| {
            Ok(OfferedLesson {
                run: RunId(row.get("id")?),
                repo: text(row, "repo")?,
                text: text(row, "text")?,
                sources: columns::json(row, "sources")?,
                pr_url: row.get("pr_url")?,
            })
        })
    }

    pub fn note_lesson_decided(&self, round: RunId) -> Result<(), StoreError> {
        self.execute("UPDATE lessons SET is_decided = 1 WHERE run_id = ?", [round.0])
    }
}
