//! `[worker]`.

use std::{num::NonZeroU32, time::Duration};

use serde::Deserialize;

use super::{Dollars, Megabytes, ScheduleSettings, values};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkerSettings {
    pub max_concurrency: NonZeroU32,
    /// For a whole run: set-up, agents and checks.
    #[serde(deserialize_with = "values::duration")]
    pub agent_timeout: Duration,
    #[serde(deserialize_with = "values::duration")]
    pub silence_timeout: Duration,
    /// For one commit, with its hooks and its signing.
    #[serde(deserialize_with = "values::duration")]
    pub commit_timeout: Duration,
    /// How often a failed check goes back to the agent.
    pub max_fix_rounds: u8,
    pub max_runs_per_day: u32,
    pub max_usd_per_run: Dollars,
    pub max_usd_per_day: Dollars,
    #[serde(deserialize_with = "values::keyword")]
    pub sandbox: Sandbox,
    #[serde(deserialize_with = "values::one_or_many")]
    pub sandbox_readable: Vec<String>,
    #[serde(deserialize_with = "values::one_or_many")]
    pub sandbox_writable: Vec<String>,
    #[serde(deserialize_with = "values::one_or_many")]
    pub sandbox_hidden: Vec<String>,
    #[serde(deserialize_with = "values::keyword")]
    pub network: NetworkSetting,
    pub orphan_max_age_hours: u32,
    /// How long a claim holds without a sign of life from its machine.
    #[serde(deserialize_with = "values::duration")]
    pub claim_lease: Duration,
    /// For the working windows. A run always keeps the machine awake.
    pub keep_awake: bool,
    #[serde(deserialize_with = "values::percent")]
    pub min_battery_percent: u8,
    pub min_free_disk_mb: Megabytes,
    pub max_diff_mb: Megabytes,
    pub max_logs_mb: Megabytes,
    pub max_worktrees_mb: Megabytes,
    /// For each repository.
    pub max_caches_mb: Megabytes,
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
