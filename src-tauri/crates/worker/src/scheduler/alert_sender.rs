//! When the channels of `[[alerts]]` are sent what they are owed, and when they are tried again.

use std::{collections::BTreeMap, time::Duration};

use nightjar_model::{
    Timestamp,
    alert_messages::NightState,
    backoff::Backoff,
    config::{AlertChannelSettings, Config},
    help::HelpTopic,
    ids::RepoName,
    start_conditions::StartRefusal,
    status::Problem,
};
use nightjar_services::{alerts::SendError, http::HttpError};
use nightjar_store::{Store, StoreError};

use super::{Mode, holds::Holds, tasks::BackgroundTasks, tick::Tick};
use crate::alerts::{ChannelError, channel};

const RETRY: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(256));
/// A laptop is often offline for a moment.
const FAILURES_TO_SHOW: u32 = 5;

/// Each channel's state, by its stored name.
#[derive(Default)]
pub(super) struct AlertSender(BTreeMap<String, ChannelState>);

#[derive(Default)]
struct ChannelState {
    is_sending: bool,
    failures: u32,
    retry_at: Timestamp,
    problem: Option<Problem>,
}

impl AlertSender {
    /// Call it before an alert is posted under new settings, or a new channel would miss that.
    pub(super) fn follow_settings(
        &mut self,
        store: &Store,
        config: &Config,
    ) -> Result<(), StoreError> {
        let names: Vec<_> = config.alerts.iter().map(channel::stored_name).collect();
        self.0.retain(|name, state| state.is_sending || names.contains(name));
        store.follow_alert_channels(&names)
    }

    /// For when a person may have mended something.
    pub(super) fn try_again_now(&mut self) {
        for state in self.0.values_mut() {
            *state = ChannelState { is_sending: state.is_sending, ..ChannelState::default() };
        }
    }

    pub(super) fn send_if_due(
        &mut self,
        tick: &Tick,
        tasks: &mut BackgroundTasks,
        holds: &Holds,
    ) -> Result<(), StoreError> {
        if tick.config.alerts.is_empty() {
            return Ok(());
        }
        let night = night_state(tick, holds)?;
        for channel in &tick.config.alerts {
            let state = self.0.entry(channel::stored_name(channel)).or_default();
            if state.is_sending || tick.now < state.retry_at {
                continue;
            }
            let messages = channel::due(&tick.context, channel, night)?;
            if !messages.is_empty() {
                state.is_sending = true;
                tasks.send_alerts(&tick.config, channel.clone(), messages);
            }
        }
        Ok(())
    }

    /// Takes the result of `send_if_due` for one channel.
    pub(super) fn sent(
        &mut self,
        tick: &Tick,
        channel: &AlertChannelSettings,
        failure: Option<ChannelError>,
    ) -> Result<(), StoreError> {
        let name = channel::stored_name(channel);
        let cause = failure.as_ref().map(|it| tick.context.credentials.mask(&it.to_string()));
        tick.context.store.set_channel_trouble(&name, cause.as_deref())?;
        let failures = self.0.remove(&name).unwrap_or_default().failures.saturating_add(1);
        let Some((failure, detail)) = failure.zip(cause) else { return Ok(()) };

        let title = format!("Alerts do not reach {}", channel.name);
        if failures == 1 {
            tracing::warn!("{title}: {detail}");
        }
        let retry_at = match &failure {
            ChannelError::Send(SendError::Unacceptable(_)) => tick.now,
            _ if tick.mode == Mode::Once => Timestamp::MAX_UTC,
            // The service tells that time by the real clock.
            ChannelError::Send(SendError::Unavailable(HttpError::RateLimited {
                until, ..
            })) => tick.now + (*until - chrono::Utc::now()),
            _ => tick.now + RETRY.delay(failures),
        };
        let may_pass = matches!(failure, ChannelError::Send(SendError::Unavailable(_)));
        let is_shown = !may_pass || failures >= FAILURES_TO_SHOW;
        let problem = is_shown.then_some(Problem::Trouble {
            title,
            detail,
            help: HelpTopic::AnAlertDoesNotArrive,
        });
        self.0.insert(name, ChannelState { is_sending: false, failures, retry_at, problem });
        Ok(())
    }

    pub(super) fn problems(&self) -> impl Iterator<Item = Problem> {
        self.0.values().filter_map(|state| state.problem.clone())
    }

    /// The times at which a channel is tried again.
    pub(super) fn moments(&self) -> impl Iterator<Item = Timestamp> {
        self.0.values().map(|state| state.retry_at)
    }
}

fn night_state(
    Tick { context, config, refusals, now, .. }: &Tick,
    holds: &Holds,
) -> Result<NightState, StoreError> {
    let is_stopped = |repo: &RepoName| {
        let refusal = refusals.everywhere.as_ref().or(refusals.by_repo.get(repo));
        refusal.is_some_and(StartRefusal::needs_a_person) || holds.is_lasting(repo, *now)
    };
    Ok(NightState {
        is_under_way: context.store.night_end()?.is_some(),
        is_all_work_stopped: config.repos.iter().all(|repo| is_stopped(&repo.name)),
    })
}
