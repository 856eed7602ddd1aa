//! Seeing one command in a container to its end: its connections, and its work on the way home.

use std::{sync::Arc, time::Duration};

use nightjar_exec::WayOut;
use nightjar_model::{config::RunnerSettings, runner::RunnerError};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, DuplexStream},
    sync::{OwnedMutexGuard, mpsc, oneshot},
    task::JoinSet,
    time::{Instant, sleep},
};

use crate::{
    link::{Connection, Ending, Exit},
    session::{Running, State, bring_home},
};

/// How often notes, spending and logins are looked at.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
const CHUNK_BYTES: usize = 32 * 1024;

/// Each asks for the work to be brought home, and is told when it is.
type SaveRequests = mpsc::UnboundedSender<oneshot::Sender<()>>;

pub(crate) struct Command {
    pub state: OwnedMutexGuard<State>,
    pub settings: RunnerSettings,
    pub ending: Ending,
    pub connections: mpsc::UnboundedReceiver<Connection>,
    pub way_out: Arc<WayOut>,
    /// Those of Nightjar's own tools, which read the files here.
    pub tool_ports: Vec<u16>,
}

impl Command {
    /// Returns its exit code, once its work is home.
    pub(crate) async fn supervise(self, stop: oneshot::Receiver<()>) -> Result<u8, RunnerError> {
        let Self { mut state, settings, ending, connections, way_out, tool_ports } = self;
        let Some(running) = &mut state.running else {
            return Err(RunnerError::Removed("Nightjar has removed it".into()));
        };
        let (save, requests) = mpsc::unbounded_channel();
        let mut serving = JoinSet::new();
        serving.spawn(serve(connections, way_out, tool_ports, save));
        let (has_ended, ended) = oneshot::channel::<()>();
        let waiting = async {
            let _has_ended = has_ended;
            ending.wait_or_stop(stop).await
        };
        let (exit, ()) =
            tokio::join!(waiting, keep_saving(running, settings.save_interval, requests, ended));
        drop(serving);

        let outcome = match exit {
            Ok(exit) => bring_home(&mut running.copies, &running.container).await.and(match exit {
                Exit { code: 1.., ran_out_of_memory: true } => {
                    Err(RunnerError::OutOfMemory(settings.memory))
                }
                Exit { code, .. } => Ok(code),
            }),
            Err(lost) => Err(lost),
        };
        let outcome = match outcome {
            Ok(code) => Ok(code),
            Err(error) => Err(state.fail(error, true).await),
        };
        state.running.iter().for_each(|it| it.copies.remove_record());
        outcome
    }
}

/// Ends after `ended` has, but never in the middle of a transfer. A transfer that fails, as when a
/// file changes under git's hands, is made up for by the next.
async fn keep_saving(
    Running { container, copies, .. }: &mut Running,
    interval: Duration,
    mut requests: mpsc::UnboundedReceiver<oneshot::Sender<()>>,
    mut ended: oneshot::Receiver<()>,
) {
    let mut last_saved = Instant::now();
    loop {
        let request = tokio::select! {
            biased;
            _ = &mut ended => return,
            Some(request) = requests.recv() => Some(request),
            () = sleep(LOOK_INTERVAL) => None,
        };
        if request.is_some() || last_saved.elapsed() >= interval {
            bring_home(copies, container).await.and_then(|()| copies.store_record()).ok();
            last_saved = Instant::now();
        } else {
            copies.exchange_small_files(&container.link).await.ok();
        }
    }
}

async fn serve(
    mut connections: mpsc::UnboundedReceiver<Connection>,
    way_out: Arc<WayOut>,
    tool_ports: Vec<u16>,
    save: SaveRequests,
) {
    let mut serving = JoinSet::new();
    while let Some(Connection { port, mut reader, writer }) = connections.recv().await {
        if tool_ports.contains(&port) {
            let (delayed, pipe) = tokio::io::duplex(CHUNK_BYTES);
            serving.spawn(pass_on_after_saving(reader, pipe, save.clone()));
            reader = delayed;
        }
        let way_out = way_out.clone();
        serving.spawn(async move { way_out.serve(port, tokio::io::join(reader, writer)).await });
        while serving.try_join_next().is_some() {}
    }
}

/// So a tool finds the file that the agent has just written.
async fn pass_on_after_saving(mut from: DuplexStream, mut to: DuplexStream, save: SaveRequests) {
    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
    while let Ok(1..) = from.read_buf(&mut chunk).await {
        let (request, saved) = oneshot::channel();
        save.send(request).ok();
        saved.await.ok();
        if to.write_all(&chunk).await.is_err() {
            return;
        }
        chunk.clear();
    }
}
