//! The streams of a link. Each is a pipe in memory, and a task that turns it into frames or back.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex},
    sync::{Semaphore, mpsc},
};

use super::frame::{self, Frame, MAX_BYTES, WINDOW};

/// Twice what the helper keeps to.
const MAX_STREAMS: usize = 1024;

pub(super) struct Streams {
    to_helper: mpsc::Sender<Frame>,
    open: Mutex<Open>,
}

#[derive(Default)]
struct Open {
    incoming: HashMap<u32, mpsc::Sender<Vec<u8>>>,
    /// A permit for each frame that may be sent.
    outgoing: HashMap<u32, Arc<Semaphore>>,
}

impl Streams {
    pub(super) fn new(to_helper: mpsc::Sender<Frame>) -> Arc<Self> {
        Arc::new(Self { to_helper, open: Mutex::default() })
    }

    /// It does nothing once the link is lost.
    pub(super) async fn send(&self, frame: Frame) {
        self.to_helper.send(frame).await.ok();
    }

    pub(super) fn are_too_many(&self) -> bool {
        let open = self.open();
        open.incoming.len().max(open.outgoing.len()) >= MAX_STREAMS
    }

    /// What the helper sends as `id`.
    pub(super) fn reader(self: &Arc<Self>, id: u32) -> DuplexStream {
        let (reader, mut pipe) = duplex(MAX_BYTES);
        let (sender, mut frames) = mpsc::channel::<Vec<u8>>(WINDOW);
        self.open().incoming.insert(id, sender);
        let streams = self.clone();
        tokio::spawn(async move {
            while let Some(bytes) = frames.recv().await {
                let answer = match pipe.write_all(&bytes).await {
                    Ok(()) => frame::ACCEPTED,
                    Err(_) => frame::REFUSED,
                };
                streams.send(Frame::empty(answer, id)).await;
            }
        });
        reader
    }

    /// What is written to it goes to the helper as `id`. Dropping it ends the stream.
    pub(super) fn writer(self: &Arc<Self>, id: u32) -> DuplexStream {
        let (writer, mut pipe) = duplex(MAX_BYTES);
        let window = Arc::new(Semaphore::new(WINDOW));
        self.open().outgoing.insert(id, window.clone());
        let streams = self.clone();
        tokio::spawn(async move {
            loop {
                let mut payload = Vec::with_capacity(MAX_BYTES);
                let Ok(1..) = pipe.read_buf(&mut payload).await else { break };
                let Ok(permit) = window.acquire().await else { break };
                permit.forget();
                streams.send(Frame { kind: frame::DATA, id, payload }).await;
            }
            streams.open().outgoing.remove(&id);
            streams.send(Frame::empty(frame::END, id)).await;
        });
        writer
    }

    /// Takes a frame of a stream from the helper. It never waits, so that one stream blocks no other.
    pub(super) fn take(&self, Frame { kind, id, payload }: Frame) -> io::Result<()> {
        let mut open = self.open();
        match (kind, open.incoming.get(&id), open.outgoing.get(&id)) {
            (frame::DATA, Some(frames), _) => frames
                .try_send(payload)
                .map_err(|_| io::Error::other("the helper sent too much"))?,
            (frame::END, ..) => drop(open.incoming.remove(&id)),
            (frame::ACCEPTED, _, Some(window)) if window.available_permits() < WINDOW => {
                window.add_permits(1)
            }
            (frame::REFUSED, _, Some(window)) => window.close(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn end_all(&self) {
        let Open { outgoing, .. } = std::mem::take(&mut *self.open());
        outgoing.values().for_each(|window| window.close());
    }

    fn open(&self) -> MutexGuard<'_, Open> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
