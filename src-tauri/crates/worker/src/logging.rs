//! The worker's log: a file a day in `logs/`, and the same lines on the console.

use tracing::{Level, level_filters::LevelFilter};
use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, MakeWriter, time::ChronoLocal},
    prelude::*,
};

use crate::home::Home;

const DAYS_KEPT: usize = 14;

/// Call once, when the home has been prepared.
pub fn start(
    home: &Home,
    console: impl for<'a> MakeWriter<'a> + Send + Sync + 'static,
    colour: bool,
) {
    let file = RollingFileAppender::builder()
        .rotation(Rotation::DAILY)
        .filename_prefix("worker")
        .filename_suffix("log")
        .max_log_files(DAYS_KEPT)
        .build(home.logs());
    let (file, trouble) = file.map_or_else(|error| (None, Some(error)), |file| (Some(file), None));
    let to_file =
        file.map(|file| fmt::layer().with_target(false).with_ansi(false).with_writer(file));
    let to_console = fmt::layer()
        .with_target(false)
        .with_ansi(colour)
        .log_internal_errors(false)
        .with_timer(ChronoLocal::new("%H:%M:%S".into()))
        .with_writer(console);
    // Only our own lines: a library's may hold a header.
    let ours = Targets::new().with_default(LevelFilter::OFF).with_target("nightjar", Level::INFO);
    tracing_subscriber::registry().with(ours).with(to_file).with(to_console).init();
    if let Some(error) = trouble {
        tracing::warn!("No log file is kept in {}: {error}", home.logs().display());
    }
}
