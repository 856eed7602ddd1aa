//! Keeping the machine awake while there is work, or work is expected.

use std::sync::Once;

use nightjar_model::{schedule::Schedule, start_conditions::StartRefusal};
use nightjar_services::power::{self, SleepInhibitor};

use super::{tasks::BackgroundTasks, tick::Tick};

#[derive(Default)]
pub(super) struct KeepAwake(Option<SleepInhibitor>);

impl KeepAwake {
    pub(super) fn follow(&mut self, tick: &Tick, tasks: &BackgroundTasks, schedule: &Schedule) {
        let is_working = tasks.working_on().next().is_some()
            || tasks.is_delivering()
            || tasks.is_trying_results();
        if is_working || expects_work(tick, schedule) {
            self.0.get_or_insert_with(|| SleepInhibitor::begin(log_once));
        } else {
            self.0 = None;
        }
    }
}

fn expects_work(tick: &Tick, schedule: &Schedule) -> bool {
    tick.config.worker.keep_awake
        && !tick.config.repos.is_empty()
        && tick.refusals.everywhere != Some(StartRefusal::Paused)
        && schedule.is_near_working_hours(tick.now)
        && power::discharging_percent().is_none()
}

fn log_once(cause: String) {
    static LOGGED: Once = Once::new();
    LOGGED.call_once(|| tracing::info!("This machine cannot be kept awake: {cause}"));
}
