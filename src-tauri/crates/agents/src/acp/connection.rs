//! The lines between Nightjar and an agent, with limits on their size and their rate.

use std::{collections::VecDeque, io, mem};

use nightjar_exec::{
    Clock,
    process::{Pipe, Reader},
};
use nightjar_model::Timestamp;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use crate::error::ProtocolError;

const MIB: usize = 1024 * 1024;
const MAX_LINE_BYTES: usize = 16 * MIB;
const MAX_LINES_A_MINUTE: usize = 100_000;
const MAX_BYTES_A_MINUTE: usize = 256 * MIB;
/// Of the answers that the agent has asked for and not read.
const MAX_UNREAD_BYTES: usize = MIB;

pub(super) type Writer = Box<dyn AsyncWrite + Send + Unpin>;

pub(super) struct Connection<'a> {
    /// `None` once it is closed.
    stdin: Option<Writer>,
    /// It is written while lines are read, so an agent that does not read cannot hold Nightjar up.
    unsent: VecDeque<u8>,
    /// The size of Nightjar's latest request, which may be a long prompt.
    request_bytes: usize,
    stdout: Lines,
    stderr: Lines,
    clock: &'a dyn Clock,
    minute: Minute,
}

/// What has arrived since `start`.
#[derive(Default)]
struct Minute {
    start: Timestamp,
    lines: usize,
    bytes: usize,
}

impl<'a> Connection<'a> {
    pub(super) fn new(stdin: Writer, stdout: Reader, stderr: Reader, clock: &'a dyn Clock) -> Self {
        Self {
            stdin: Some(stdin),
            unsent: VecDeque::new(),
            request_bytes: 0,
            stdout: Lines::new(stdout),
            stderr: Lines::new(stderr),
            clock,
            minute: Minute::default(),
        }
    }

    /// Queues a request or a notification of Nightjar's.
    pub(super) fn send(&mut self, message: &Value) {
        self.queue(message);
        self.request_bytes = self.unsent.len();
    }

    /// Queues the answer to one of the agent's requests.
    pub(super) fn answer(&mut self, message: &Value) -> Result<(), ProtocolError> {
        self.queue(message);
        if self.unsent.len() > self.request_bytes + MAX_UNREAD_BYTES {
            return Err(ProtocolError::Flood("went on asking without reading the answers"));
        }
        Ok(())
    }

    fn queue(&mut self, message: &Value) {
        self.unsent.extend(format!("{message}\n").as_bytes());
    }

    /// Tells the agent that nothing more will come, upon which it should exit.
    pub(super) fn close_input(&mut self) {
        self.stdin = None;
    }

    pub(super) fn is_output_open(&self) -> bool {
        self.stdout.is_open
    }

    /// The next line, or `None` when a pipe has just ended or both have. Dropping it loses nothing.
    pub(super) async fn next_line(&mut self) -> Result<Option<(Pipe, String)>, ProtocolError> {
        let (pipe, line) = loop {
            let may_write = !self.has_ended() && self.stdin.is_some() && !self.unsent.is_empty();
            tokio::select! {
                written = write(&mut self.stdin, &self.unsent), if may_write => match written {
                    Ok(count @ 1..) => drop(self.unsent.drain(..count)),
                    // What it still prints, or its exit, tells why it has stopped reading.
                    _ => self.stdin = None,
                },
                line = self.stdout.next(), if self.stdout.is_open => break (Pipe::Stdout, line),
                line = self.stderr.next(), if self.stderr.is_open => break (Pipe::Stderr, line),
                else => return Ok(None),
            }
        };
        let Some(line) = line else { return Ok(None) };
        self.count(line.len())?;
        Ok(Some((pipe, String::from_utf8_lossy(&line).trim_end().to_owned())))
    }

    pub(super) fn has_ended(&self) -> bool {
        !self.stdout.is_open && !self.stderr.is_open
    }

    fn count(&mut self, bytes: usize) -> Result<(), ProtocolError> {
        let now = self.clock.now();
        if (now - self.minute.start).num_minutes() != 0 {
            self.minute = Minute { start: now, ..Minute::default() };
        }
        self.minute.lines += 1;
        self.minute.bytes += bytes;
        Err(ProtocolError::Flood(if bytes > MAX_LINE_BYTES {
            "printed a line of over 16 MiB"
        } else if self.minute.lines > MAX_LINES_A_MINUTE {
            "printed over 100,000 lines in a minute"
        } else if self.minute.bytes > MAX_BYTES_A_MINUTE {
            "printed over 256 MiB in a minute"
        } else {
            return Ok(());
        }))
    }
}

async fn write(stdin: &mut Option<Writer>, unsent: &VecDeque<u8>) -> io::Result<usize> {
    let Some(stdin) = stdin else { return Ok(0) };
    stdin.write(unsent.as_slices().0).await
}

struct Lines {
    reader: BufReader<Reader>,
    /// As much of the next line as has arrived.
    line: Vec<u8>,
    is_open: bool,
}

impl Lines {
    fn new(reader: Reader) -> Self {
        Self { reader: BufReader::new(reader), line: Vec::new(), is_open: true }
    }

    /// A line that is too long is cut just past the limit. A pipe that fails has ended.
    async fn next(&mut self) -> Option<Vec<u8>> {
        let room = MAX_LINE_BYTES + 1 - self.line.len();
        let read = (&mut self.reader).take(room as u64).read_until(b'\n', &mut self.line).await;
        self.is_open = read.is_ok() && !self.line.is_empty();
        self.is_open.then(|| mem::take(&mut self.line))
    }
}

#[cfg(test)]
mod tests {
    use nightjar_exec::SystemClock;
    use tokio::io::{empty, sink};

    use super::*;

    #[test]
    fn the_bytes_of_one_minute_are_limited_and_the_next_begins_afresh() {
        let mut connection =
            Connection::new(Box::new(sink()), Box::new(empty()), Box::new(empty()), &SystemClock);
        for _ in 0..2 {
            connection.minute.start = Timestamp::default();
            assert!((0..16).all(|_| connection.count(MAX_LINE_BYTES).is_ok()));
            assert!(connection.count(1).unwrap_err().to_string().contains("256 MiB"));
        }
    }
}
