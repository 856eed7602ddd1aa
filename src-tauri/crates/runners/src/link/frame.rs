//! What the worker and the helper say to each other. A frame is a letter for its kind, an id, the
//! payload's length and the payload. Numbers have four bytes, with the highest first.
//!
//! An id names a command or a connection, and with it one stream in each direction. A command's
//! standard error is the stream after its id.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt};

/// The most that a frame from the helper may hold.
pub(super) const MAX_BYTES: usize = 32 * 1024;
/// How many frames of one stream may be on their way, so that a slow reader holds up no other.
pub(super) const WINDOW: usize = 32;

pub(super) const DATA: u8 = b'D';
/// The stream has no more.
pub(super) const END: u8 = b'E';
/// A frame of data has been passed on, so another may come.
pub(super) const ACCEPTED: u8 = b'A';
/// Nobody reads the stream any more.
pub(super) const REFUSED: u8 = b'R';
/// The helper answers each one.
pub(super) const PING: u8 = b'P';

/// These three go to the helper: start a user's command, start one of its own tasks, stop either.
pub(super) const USERS_COMMAND: u8 = b'U';
pub(super) const TASK: u8 = b'T';
pub(super) const STOP: u8 = b'S';

/// A command has connected to a port. The payload is that command's id, and two bytes for the port.
pub(super) const CONNECTED: u8 = b'C';
/// The payload is a byte for the exit code, and one for whether memory ran out.
pub(super) const EXITED: u8 = b'X';

pub(super) struct Frame {
    pub kind: u8,
    pub id: u32,
    pub payload: Vec<u8>,
}

impl Frame {
    pub(super) fn empty(kind: u8, id: u32) -> Self {
        Self { kind, id, payload: Vec::new() }
    }

    pub(super) async fn read(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        let (kind, id) = (from.read_u8().await?, from.read_u32().await?);
        let length = from.read_u32().await? as usize;
        if length > MAX_BYTES {
            return Err(io::Error::other("something other than Nightjar's helper has answered"));
        }
        let mut payload = vec![0; length];
        from.read_exact(&mut payload).await?;
        Ok(Self { kind, id, payload })
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        let length = self.payload.len() as u32;
        [&[self.kind][..], &self.id.to_be_bytes(), &length.to_be_bytes(), &self.payload].concat()
    }
}
