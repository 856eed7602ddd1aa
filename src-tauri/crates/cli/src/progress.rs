//! One live line below the log, on a terminal: what the worker is doing, and the agent's last step.

use std::{
    convert::Infallible,
    future,
    io::{self, Write},
    time::Duration,
};

use console::style;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use nightjar_model::{
    status::State,
    text::{clip, one_line},
};
use nightjar_worker::Handle;

use crate::output;

const FRAME: Duration = Duration::from_millis(100);

pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn new() -> Self {
        let line = ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout());
        Self(line.with_style(look(false)))
    }

    /// Log lines written through this go above the live line.
    pub(crate) fn log_writer(&self) -> impl Fn() -> Above + Send + Sync + use<> {
        let line = self.0.clone();
        move || Above(line.clone())
    }

    pub(crate) async fn follow(&self, worker: &Handle) -> Infallible {
        if self.0.is_hidden() {
            return future::pending().await;
        }
        let mut status = worker.status.clone();
        let mut activity = worker.activity();
        let mut step = String::new();
        loop {
            let now = status.borrow_and_update().clone();
            let is_working = now.state() == State::Working;
            if !is_working {
                step.clear();
            }
            self.0.set_style(look(is_working));
            self.0.set_message(format!("{}  {}", style(now.headline()).bold(), style(&step).dim()));
            tokio::select! {
                Ok(()) = status.changed() => {}
                heard = activity.recv() => if let Ok((_, event)) = heard {
                    step = one_line(&clip(&event.text, 200));
                },
                () = tokio::time::sleep(FRAME), if is_working => self.0.tick(),
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn look(is_working: bool) -> ProgressStyle {
    let template = if is_working { "{spinner:.cyan} {wide_msg}" } else { "● {wide_msg}" };
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}

pub(crate) struct Above(ProgressBar);

impl Write for Above {
    /// A closed terminal must not keep the worker from saving its work, so errors are dropped.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| io::stdout().write_all(bytes)).ok();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// A spinner with a line of text, on a terminal. It goes when it is dropped.
pub(crate) struct Spinner(Progress);

impl Spinner {
    pub(crate) fn start(what: &'static str) -> Self {
        let line = ProgressBar::new_spinner().with_style(look(true)).with_message(what);
        line.enable_steady_tick(FRAME);
        Self(Progress(line))
    }

    pub(crate) fn show(&self, text: String) {
        self.0.0.set_message(text);
    }

    /// Prints a lasting line above it.
    pub(crate) fn print(&self, line: &str) {
        self.0.0.suspend(|| output::line(line)).ok();
    }
}

/// Shows a spinner while `work` lasts.
pub(crate) async fn during<T>(what: &'static str, work: impl Future<Output = T>) -> T {
    let _spinner = Spinner::start(what);
    work.await
}
