//! Git processes that stay open and answer one request after another, so that a ticket need not
//! start one for each. They end after a moment without requests.

use std::{
    io,
    process::Output,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use nightjar_exec::process::{Child, Ending, Process, Reader};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    runtime,
    time::{sleep, timeout},
};

use super::Facts;
use crate::{Git, GitError, call::LOCAL_TIME_LIMIT};

const KEPT_FOR: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Batch {
    Facts,
    Contents,
    Blobs,
    Trees,
    Refs,
}

pub(super) struct Answer {
    pub line: String,
    /// What follows the line, for an object that exists.
    pub content: Vec<u8>,
}

/// The processes that wait for a request.
#[derive(Default)]
pub(super) struct Pool {
    waiting: Mutex<Vec<Waiting>>,
    last_number: AtomicU64,
}

struct Waiting {
    number: u64,
    batch: Batch,
    /// Its pipes work only for as long as the runtime that has made them.
    runtime: runtime::Id,
    open: Open,
}

struct Open {
    requests: Box<dyn AsyncWrite + Send + Unpin>,
    answers: BufReader<Reader>,
    errors: Reader,
    process: Process,
}

/// Dropping it ends the process, unless that has had another request meanwhile.
struct Expiry(Arc<Pool>, u64);

impl Batch {
    fn command(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Facts => ("cat-file", &["--batch-check"]),
            Self::Contents => ("cat-file", &["--batch"]),
            Self::Blobs => ("hash-object", &["-w", "--no-filters", "--stdin-paths"]),
            // It never looks for new packs, and would refuse what a fetch or `gc` has packed meanwhile.
            Self::Trees => ("mktree", &["-z", "--batch", "--missing"]),
            Self::Refs => ("update-ref", &["-z", "--stdin"]),
        }
    }
}

impl Pool {
    /// `request` has to get exactly `count` answers. A process that has failed, or whose caller has
    /// gone away, is not used again.
    pub(super) async fn ask(
        self: &Arc<Self>,
        git: &Git,
        batch: Batch,
        request: &[u8],
        count: usize,
    ) -> Result<Vec<Answer>, GitError> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let (subcommand, flags) = batch.command();
        let mut open = match self.take(batch) {
            Some(open) => open,
            None => {
                let Child { stdin, stdout, stderr, process } =
                    git.call(subcommand, flags).spawn().await?;
                Open { requests: stdin, answers: BufReader::new(stdout), errors: stderr, process }
            }
        };
        let exchange = async {
            tokio::try_join!(
                open.requests.write_all(request),
                read(&mut open.answers, batch, count)
            )
        };
        match timeout(LOCAL_TIME_LIMIT, exchange).await {
            Ok(Ok(((), answer))) => {
                self.keep(batch, open);
                Ok(answer)
            }
            Ok(Err(cause)) => Err(open.failure(subcommand, cause).await),
            Err(_) => Err(GitError::TimedOut { subcommand, limit: LOCAL_TIME_LIMIT }),
        }
    }

    fn take(&self, batch: Batch) -> Option<Open> {
        let here = runtime::Handle::current().id();
        let mut waiting = self.waiting();
        let place = waiting.iter().rposition(|it| it.batch == batch && it.runtime == here)?;
        Some(waiting.remove(place).open)
    }

    fn keep(self: &Arc<Self>, batch: Batch, open: Open) {
        let number = self.last_number.fetch_add(1, Ordering::Relaxed);
        self.waiting().push(Waiting {
            number,
            batch,
            runtime: runtime::Handle::current().id(),
            open,
        });
        let expiry = Expiry(self.clone(), number);
        tokio::spawn(async move {
            sleep(KEPT_FOR).await;
            drop(expiry);
        });
    }

    fn waiting(&self) -> MutexGuard<'_, Vec<Waiting>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Expiry {
    fn drop(&mut self) {
        self.0.waiting().retain(|it| it.number != self.1);
    }
}

impl Open {
    async fn failure(self, subcommand: &'static str, cause: io::Error) -> GitError {
        let Self { requests, answers, mut errors, mut process } = self;
        drop((requests, answers));
        let mut stderr = Vec::new();
        let reading = timeout(KEPT_FOR, errors.read_to_end(&mut stderr));
        match tokio::join!(process.wait_or_stop(sleep(KEPT_FOR)), reading).0 {
            Ok(Ending::Exited(status)) if !stderr.is_empty() => {
                GitError::from_output(subcommand, &Output { status, stdout: Vec::new(), stderr })
            }
            _ => GitError::Other { subcommand, said: cause.to_string() },
        }
    }
}

async fn read(from: &mut BufReader<Reader>, batch: Batch, count: usize) -> io::Result<Vec<Answer>> {
    let mut answers = Vec::new();
    while answers.len() < count {
        let mut line = Vec::new();
        from.read_until(b'\n', &mut line).await?;
        line.pop_if(|last| *last == b'\n').ok_or(io::ErrorKind::UnexpectedEof)?;
        let line = String::from_utf8_lossy(&line).into_owned();
        let mut content = Vec::new();
        if let Some(facts) = Facts::read(&line).filter(|_| batch == Batch::Contents) {
            content.resize(facts.size as usize, 0);
            from.read_exact(&mut content).await?;
            from.read_u8().await?;
        }
        answers.push(Answer { line, content });
    }
    Ok(answers)
}
