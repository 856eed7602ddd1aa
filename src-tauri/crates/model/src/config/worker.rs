//! `[worker]`.

use std::{num::NonZeroU32, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Dollars, Megabytes, ScheduleSettings,
    schema::{DurationText, OneOrMany},
    values,
};

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorkerSettings {
    /// How many runs work at once.
    pub max_concurrency: NonZeroU32,
    /// The time for a whole run: set-up, agents and checks.
    #[serde(deserialize_with = "values::duration")]
    #[schemars(with = "DurationText")]
    pub agent_timeout: Duration,
    /// An agent that prints nothing for this long is stopped.
    #[serde(deserialize_with = "values::duration")]
    #[schemars(with = "DurationText")]
    pub silence_timeout: Duration,
    /// The time for one commit, with its hooks and its signing.
    #[serde(deserialize_with = "values::duration")]
    #[schemars(with = "DurationText")]
    pub commit_timeout: Duration,
    /// How often a failed check goes back to the agent.
    pub max_fix_rounds: u8,
    /// How many runs may start in 24 hours.
    pub max_runs_per_day: u32,
    /// The dollars that one run may spend.
    pub max_usd_per_run: Dollars,
    /// The dollars that all runs may spend in 24 hours.
    pub max_usd_per_day: Dollars,
    /// With "auto" or "required", no agent starts outside a sandbox. With "off", agents can do
    /// whatever you can.
    #[serde(deserialize_with = "values::keyword")]
    pub sandbox: Sandbox,
    /// Further paths that agents may read.
    #[serde(deserialize_with = "values::one_or_many")]
    #[schemars(with = "OneOrMany")]
    pub sandbox_readable: Vec<String>,
    /// Further paths that agents may write.
    #[serde(deserialize_with = "values::one_or_many")]
    #[schemars(with = "OneOrMany")]
    pub sandbox_writable: Vec<String>,
    /// Paths that agents may not see, even inside a readable folder.
    #[serde(deserialize_with = "values::one_or_many")]
    #[schemars(with = "OneOrMany")]
    pub sandbox_hidden: Vec<String>,
    /// With "listed", agents reach only the allowed hosts. With "open", they reach any.
    #[serde(deserialize_with = "values::keyword")]
    pub network: NetworkSetting,
    /// An interrupted run that began longer ago than this is kept, but not delivered.
    pub orphan_max_age_hours: u32,
    /// How long a claim holds without a sign of life from its machine.
    #[serde(deserialize_with = "values::duration")]
    #[schemars(with = "DurationText")]
    pub claim_lease: Duration,
    /// Whether the machine is kept awake for the working hours. A run always keeps it awake.
    pub keep_awake: bool,
    /// On battery, no run starts below this charge.
    #[serde(deserialize_with = "values::percent")]
    pub min_battery_percent: u8,
    /// No run starts with less free disk than this.
    pub min_free_disk_mb: Megabytes,
    /// Work that adds more than this is not pushed.
    pub max_diff_mb: Megabytes,
    /// Past this size, the oldest transcripts are removed.
    pub max_logs_mb: Megabytes,
    /// No run starts while all worktrees together take more than this.
    pub max_worktrees_mb: Megabytes,
    /// Past this size, a repository's caches are cleared.
    pub max_caches_mb: Megabytes,
    /// The working hours.
    pub schedule: ScheduleSettings,
}

impl Default for WorkerSettings {
    fn default() -> Self {
        Self {
            max_concurrency: NonZeroU32::MIN,
            agent_timeout: Duration::from_mins(60),
            silence_timeout: Duration::from_mins(20),
            commit_timeout: Duration::from_mins(2),
            max_fix_rounds: 2,
            max_runs_per_day: 50,
            max_usd_per_run: Dollars(10.0),
            max_usd_per_day: Dollars(50.0),
            sandbox: Sandbox::Auto,
            sandbox_readable: Vec::new(),
            sandbox_writable: Vec::new(),
            sandbox_hidden: Vec::new(),
            network: NetworkSetting::Listed,
            orphan_max_age_hours: 168,
            claim_lease: Duration::from_mins(30),
            keep_awake: true,
            min_battery_percent: 20,
            min_free_disk_mb: Megabytes(1024),
            max_diff_mb: Megabytes(50),
            max_logs_mb: Megabytes(1024),
            max_worktrees_mb: Megabytes(50 * 1024),
            max_caches_mb: Megabytes(20 * 1024),
            schedule: ScheduleSettings::default(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Sandbox {
    /// Commands are confined, or do not run.
    Auto,
    /// The same as `Auto`.
    Required,
    Off,
}

/// What a command in the sandbox can reach.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum NetworkSetting {
    Listed,
    Open,
}
