//! What the plan for a night rests on: a person's choices, and how long a run usually takes.

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    ids::{RepoName, TicketKey},
    tonight::{Choice, TicketChoice, UsualRun},
};
use rusqlite::params;

use crate::{
    Store, StoreError,
    columns::{Millis, Text, text},
};

/// How many of the latest runs make the usual one.
const SAMPLE: u32 = 20;

impl Store {
    /// Those that hold at `now`, newest first.
    pub fn night_choices(&self, now: Timestamp) -> Result<Vec<TicketChoice>, StoreError> {
        self.all(
            "SELECT * FROM night_choices WHERE until > ? ORDER BY id DESC",
            [Millis(now)],
            |row| {
                Ok(TicketChoice {
                    repo: text(row, "repo")?,
                    key: text(row, "ticket_key")?,
                    choice: text(row, "choice")?,
                })
            },
        )
    }

    /// Makes a choice that holds until its time, or with `None` takes it back.
    pub fn set_night_choice(
        &self,
        repo: &RepoName,
        key: &TicketKey,
        choice: Option<(Choice, Timestamp)>,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        self.transaction(|db| {
            let forget = "DELETE FROM night_choices WHERE until <= ? OR (repo = ? AND ticket_key = ?)";
            db.execute(forget, params![Millis(now), Text(repo), Text(key)])?;
            choice.iter().try_for_each(|(choice, until)| {
                let add = "INSERT INTO night_choices (repo, ticket_key, choice, until) VALUES (?, ?, ?, ?)";
                db.execute(add, params![Text(repo), Text(key), Text(choice), Millis(*until)]).map(drop)
            })
        })
    }

    pub fn usual_run(&self) -> Result<UsualRun, StoreError> {
        let sql = "SELECT ended_at - started_at,
                   (SELECT sum(cost_usd) FROM sessions WHERE run_id = runs.id OR root_id = runs.id)
                   FROM runs NOT INDEXED WHERE kind = 'ticket' AND status IN ('shipped', 'sliced') ORDER BY id DESC LIMIT ?";
        let runs = self.all(sql, [SAMPLE], |row| {
            Ok((row.get::<_, Option<i64>>(0)?, row.get::<_, Option<f64>>(1)?))
        })?;
        let millis =
            runs.iter().filter_map(|(millis, _)| Some(millis.filter(|it| *it > 0)? as f64));
        Ok(UsualRun {
            time: median(millis).map(|millis| TimeDelta::milliseconds(millis as i64)),
            usd: median(runs.iter().filter_map(|(_, usd)| *usd)),
        })
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
