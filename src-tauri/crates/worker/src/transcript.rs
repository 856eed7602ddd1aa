//! Each run's transcript: a file of JSON lines in `logs/runs/`.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, Write},
    path::PathBuf,
    sync::Arc,
};

use nightjar_files::{AtPath, PathError};
use nightjar_model::{
    config::Megabytes,
    ids::RunId,
    text::{clip, without_terminal_codes},
    transcript::{Entry, Event, EventKind},
};
use serde::Serialize;
use ts_rs::TS;

use crate::{context::Context, home::Home};

const MAX_EVENT_CHARS: usize = 20_000;
const MAX_SIZE: Megabytes = Megabytes(100);

/// A transcript that cannot be written is reported once, and does not stop the run.
pub(crate) struct Transcript {
    context: Arc<Context>,
    run: RunId,
    file: Option<File>,
    written: u64,
    limit: Megabytes,
    last_message: Option<String>,
}

impl Transcript {
    pub(crate) fn open(context: &Arc<Context>, run: RunId) -> Self {
        let path = context.home.transcript(run);
        let file = File::options().create(true).append(true).open(&path).at(&path);
        let file =
            file.inspect_err(|error| tracing::warn!("Run {run} has no transcript: {error}")).ok();
        Self {
            context: context.clone(),
            run,
            file,
            written: 0,
            limit: MAX_SIZE,
            last_message: None,
        }
    }

    /// Leaves room in the logs for other runs.
    pub(crate) fn within(self, all_logs: Megabytes) -> Self {
        Self { limit: MAX_SIZE.min(Megabytes((all_logs.0 / 2).max(1))), ..self }
    }

    pub(crate) fn note(&mut self, text: impl Into<String>) {
        self.write(EventKind::Note.saying(text));
    }

    /// The agent's latest message, if it has written one since this was last asked.
    pub(crate) fn take_last_message(&mut self) -> Option<String> {
        self.last_message.take()
    }

    pub(crate) fn record(&mut self, event: Event) {
        if event.kind == EventKind::Message && !event.text.trim().is_empty() {
            self.last_message = Some(event.text.clone());
        }
        if self.written < self.limit.bytes() && !event.text.trim().is_empty() {
            self.write(event);
            if self.written >= self.limit.bytes() {
                self.note(format!(
                    "The transcript has reached {}. Further output is not kept",
                    self.limit
                ));
            }
        }
    }

    fn write(&mut self, event: Event) {
        let text = self.context.credentials.mask(without_terminal_codes(&event.text).trim_end());
        let event = event.kind.saying(clip(&text, MAX_EVENT_CHARS));
        let entry = Entry { at: self.context.clock.now(), event };
        let line = format!("{}\n", serde_json::json!(entry));
        self.written += line.len() as u64;
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.write_all(line.as_bytes())) {
            tracing::warn!("The transcript of run {} ends here: {error}", self.run);
            self.file = None;
        }
        // An error means that nobody is watching.
        self.context.activity.send((self.run, entry.event)).ok();
    }
}

/// Reads a transcript, also while it is being written.
pub struct Reader {
    path: PathBuf,
    file: Option<BufReader<File>>,
}

impl Reader {
    pub fn new(home: &Home, run: RunId) -> Self {
        Self { path: home.transcript(run), file: None }
    }

    /// The next whole entry, or `None` if there is none yet.
    pub fn next_entry(&mut self) -> Result<Option<Entry>, PathError> {
        if self.file.is_none() && self.path.exists() {
            self.file = Some(BufReader::new(File::open(&self.path).at(&self.path)?));
        }
        self.file.as_mut().map_or(Ok(None), next_entry).at(&self.path)
    }
}

fn next_entry(file: &mut BufReader<File>) -> io::Result<Option<Entry>> {
    loop {
        let mut line = Vec::new();
        file.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            file.seek(io::SeekFrom::Current(-(line.len() as i64)))?;
            return Ok(None);
        }
        // A crash may have cut a line short.
        if let Ok(mut entry) = serde_json::from_slice::<Entry>(&line) {
            // A transcript that an earlier release wrote still has them.
            entry.event.text = without_terminal_codes(&entry.event.text).into_owned();
            return Ok(Some(entry));
        }
    }
}

/// A stretch of a transcript. `start` and `end` are places in its file.
#[derive(Debug, Default, Serialize, TS)]
pub struct Page {
    pub entries: Vec<Entry>,
    pub start: u64,
    pub end: u64,
    /// Whether more had been written beyond `end`.
    pub more: bool,
}

/// Room for the longest entry, with every character escaped.
const PAGE_BYTES: u64 = 256 * 1024;

impl Page {
    /// The entries that follow `after`, or else those that end at `before`, or else the last ones.
    pub fn read(
        home: &Home,
        run: RunId,
        after: Option<u64>,
        before: Option<u64>,
    ) -> Result<Self, PathError> {
        let path = home.transcript(run);
        let read = || {
            let mut file = BufReader::new(File::open(&path)?);
            let size = file.get_ref().metadata()?.len();
            let limit =
                after.map(|it| it.saturating_add(PAGE_BYTES)).or(before).unwrap_or(size).min(size);
            let mut start = after.unwrap_or(limit.saturating_sub(PAGE_BYTES)).min(size);
            file.seek(io::SeekFrom::Start(start))?;
            if after.is_none() && start > 0 {
                start += file.skip_until(b'\n')? as u64;
            }
            let mut entries = Vec::new();
            while file.stream_position()? < limit
                && let Some(entry) = next_entry(&mut file)?
            {
                entries.push(entry);
            }
            let end = file.stream_position()?;
            io::Result::Ok(Self { more: end < size && !entries.is_empty(), entries, start, end })
        };
        if path.exists() { read().at(&path) } else { Ok(Self::default()) }
    }
}
