//! Each start of an agent and what it used, and which agents are cooling down.

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    ids::RunId,
    run::Billing,
    start_conditions::{Cooldown, Spending},
    transcript::{Conversation, Usage},
};
use rusqlite::{Row, params};

use crate::{
    Store, StoreError,
    columns::{Millis, Places, Text, last_day, text},
};

/// The columns for `read_usage`, in a query on `runs`. A run's usage includes its whole tree's.
/// A session that has not ended may still spend, or was cut off by a crash.
pub(crate) const USAGE_OF_RUN: &str = "
    (SELECT sum(input_tokens) FROM sessions WHERE run_id = runs.id OR root_id = runs.id) AS input_tokens,
    (SELECT sum(output_tokens) FROM sessions WHERE run_id = runs.id OR root_id = runs.id) AS output_tokens,
    (SELECT sum(cost_usd) FROM sessions WHERE run_id = runs.id OR root_id = runs.id) AS cost_usd,
    (SELECT sum(cost_usd) IS NOT NULL AND max(cost_usd IS NULL OR cost_is_partial OR sessions.ended_at IS NULL)
     FROM sessions WHERE run_id = runs.id OR root_id = runs.id) AS cost_is_partial,
    (SELECT total(cost_is_estimate) > 0 FROM sessions WHERE run_id = runs.id OR root_id = runs.id) AS cost_is_estimate";

pub(crate) fn read_usage(row: &Row<'_>, places: &Places) -> rusqlite::Result<Usage> {
    let at = |column| places.of(column);
    let count = |at| row.get::<_, Option<i64>>(at).map(|count| count.map(i64::unsigned_abs));
    Ok(Usage {
        input_tokens: count(at("input_tokens")?)?,
        output_tokens: count(at("output_tokens")?)?,
        cost_usd: row.get(at("cost_usd")?)?,
        cost_is_partial: row.get(at("cost_is_partial")?)?,
        cost_is_estimate: row.get(at("cost_is_estimate")?)?,
    })
}

#[derive(Clone, Copy)]
pub struct SessionId(i64);

pub struct NewSession<'a> {
    pub run: RunId,
    pub stage: &'a str,
    pub agent: &'a str,
    pub billing: Option<Billing>,
}

impl Store {
    pub fn start_session(
        &self,
        new: &NewSession<'_>,
        now: Timestamp,
    ) -> Result<SessionId, StoreError> {
        self.one(
            "INSERT INTO sessions (run_id, stage, agent, billing, started_at, root_id)
             SELECT id, ?2, ?3, ?4, ?5, root_id FROM runs WHERE id = ?1 RETURNING id",
            params![new.run.0, new.stage, new.agent, new.billing.map(Text), Millis(now)],
            |row| row.get(0).map(SessionId),
        )
    }

    pub fn set_usage(&self, session: SessionId, usage: Usage) -> Result<(), StoreError> {
        let count = |tokens: Option<u64>| tokens.map(|it| u32::try_from(it).unwrap_or(u32::MAX));
        self.execute(
            "UPDATE sessions SET input_tokens = ?, output_tokens = ?, cost_usd = ?, cost_is_estimate = ? WHERE id = ?",
            params![
                count(usage.input_tokens),
                count(usage.output_tokens),
                usage.cost_usd,
                usage.cost_is_estimate,
                session.0
            ],
        )
    }

    pub fn end_session(
        &self,
        session: SessionId,
        conversation: Option<&str>,
        usage: Usage,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        self.set_usage(session, usage)?;
        self.execute(
            "UPDATE sessions SET conversation = ?, cost_is_partial = ?, ended_at = ? WHERE id = ?",
            params![conversation, usage.cost_is_partial, Millis(now), session.0],
        )
    }

    /// For the session of `run` that a dead worker left open: what its agent had last reported.
    pub fn add_late_usage(&self, run: RunId, usage: Usage) -> Result<(), StoreError> {
        let sql = "SELECT id, cost_usd FROM sessions WHERE run_id = ? AND ended_at IS NULL
                   ORDER BY id DESC LIMIT 1";
        let open = self.all(sql, [run.0], |row| Ok((SessionId(row.get(0)?), row.get(1)?)))?.pop();
        match open {
            Some((session, known)) if usage.cost_usd > known => self.set_usage(session, usage),
            _ => Ok(()),
        }
    }

    /// The latest that `agent` has had in `run`, or in a round on its pull request. Its usage
    /// includes that of the runs whose questions it has gone on from.
    pub fn conversation(
        &self,
        run: RunId,
        agent: &str,
    ) -> Result<Option<Conversation>, StoreError> {
        let sql = "SELECT conversation, sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens,
                          sum(cost_usd) AS cost_usd, max(cost_is_partial) AS cost_is_partial,
                          max(cost_is_estimate) AS cost_is_estimate FROM sessions
                   WHERE agent = ?1 AND conversation = (
                       SELECT conversation FROM sessions WHERE agent = ?1 AND conversation IS NOT NULL
                       AND run_id IN (SELECT ?2 UNION SELECT id FROM runs WHERE parent_id = ?2) ORDER BY id DESC LIMIT 1)
                   AND run_id IN (SELECT ?2 UNION SELECT id FROM runs WHERE parent_id = ?2
                       UNION SELECT asker.id FROM runs asker JOIN runs own USING (tracker, project, ticket_key)
                       WHERE own.id = ?2 AND asker.status = 'asked')
                   GROUP BY conversation";
        let found = self.all_with_places(sql, params![agent, run.0], |row, places| {
            Ok(Conversation { id: row.get("conversation")?, usage: read_usage(row, places)? })
        });
        Ok(found?.pop())
    }

    /// Whether `agent` last worked with no login that Nightjar knows of, as with a provider of its own.
    pub fn has_worked_without_login(&self, agent: &str) -> Result<bool, StoreError> {
        let sql = "SELECT coalesce((SELECT billing IS NULL AND output_tokens > 0 FROM sessions WHERE agent = ? ORDER BY id DESC LIMIT 1), 0)";
        self.one(sql, [agent], |row| row.get(0))
    }

    pub fn last_billing(&self, agent: &str) -> Result<Option<Billing>, StoreError> {
        let sql = "SELECT billing FROM sessions WHERE agent = ? AND billing IS NOT NULL
                   ORDER BY id DESC LIMIT 1";
        Ok(self.all(sql, [agent], |row| text(row, "billing"))?.pop())
    }

    /// What the 24 hours before `now` used. A session that has not ended counts from its start.
    pub fn spending(&self, now: Timestamp) -> Result<Spending, StoreError> {
        self.one(
            "SELECT (SELECT count(*) FROM runs WHERE started_at > ?1 AND started_at < ?2 AND root_id IS NULL
                       -- A recheck, a restack, and a run that was put off in set-up, count only if an agent has started.
                       AND ((kind NOT IN ('recheck', 'restack') AND status != 'deferred') OR EXISTS (SELECT 1 FROM sessions WHERE run_id = runs.id))),
                    (SELECT total(cost_usd) FROM sessions
                     WHERE (ended_at > ?1 AND ended_at < ?2) OR (ended_at IS NULL AND started_at > ?1 AND started_at < ?2))",
            last_day(now),
            |row| Ok(Spending { runs: row.get(0)?, usd: row.get(1)? }),
        )
    }

    pub fn has_any_run(&self) -> Result<bool, StoreError> {
        self.one("SELECT EXISTS (SELECT 1 FROM runs)", [], |row| row.get(0))
    }

    pub fn cooldown(&self, cooldown: &Cooldown) -> Result<(), StoreError> {
        self.execute(
            "REPLACE INTO rests VALUES (?, ?, ?)",
            params![cooldown.agent, Text(cooldown.cause), Millis(cooldown.until)],
        )
    }

    /// Those that last beyond `now`, the shortest first.
    pub fn cooldowns(&self, now: Timestamp) -> Result<Vec<Cooldown>, StoreError> {
        // No cooldown is longer, so a later end was timed by a clock that was wrong.
        let ends = [Millis(now), Millis(now + TimeDelta::days(9))];
        self.all("SELECT * FROM rests WHERE until > ? AND until < ? ORDER BY until", ends, |row| {
            let Millis(until) = row.get("until")?;
            Ok(Cooldown { agent: row.get("agent")?, cause: text(row, "cause")?, until })
        })
    }

    /// Returns how many starts in a row of `agent` have now met an outage.
    pub fn count_outage(&self, agent: &str) -> Result<u32, StoreError> {
        self.one(
            "INSERT INTO outages VALUES (?, 1)
             ON CONFLICT DO UPDATE SET in_a_row = in_a_row + 1 RETURNING in_a_row",
            [agent],
            |row| row.get(0),
        )
    }

    pub fn forget_outages(&self, agent: &str) -> Result<(), StoreError> {
        self.execute("DELETE FROM outages WHERE agent = ?", [agent])
    }

    /// Ends the cooldowns whose cause a person may have mended, which is all but a usage limit.
    pub fn assume_logged_in(&self) -> Result<(), StoreError> {
        self.execute("DELETE FROM rests WHERE cause != 'usage_limit'", [])
    }

    pub fn end_cooldowns(&self) -> Result<(), StoreError> {
        self.execute("DELETE FROM rests", [])
    }
}
