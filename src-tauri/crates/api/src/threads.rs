//! The threads that serve the API. They are not the worker's, and a call that blocks, such as one to
//! the database, is moved off them. So no slow request holds up another, or an agent.

use std::{future::poll_fn, io, pin::pin, time::Duration};

use axum::{extract::Request, middleware::Next, response::Response};
use tokio::{
    runtime::{Builder, Runtime},
    task::block_in_place,
};

/// They stop when this is dropped.
pub(crate) struct ApiThreads(Option<Runtime>);

impl ApiThreads {
    pub(crate) fn start() -> io::Result<Self> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("api")
            // A child process is told to end when the thread that started it does.
            .thread_keep_alive(Duration::from_hours(24 * 365))
            .enable_all()
            .build()?;
        Ok(Self(Some(runtime)))
    }

    pub(crate) fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        if let Some(runtime) = &self.0 {
            runtime.spawn(task);
        }
    }
}

impl Drop for ApiThreads {
    fn drop(&mut self) {
        // The usual way would wait for them, which the worker's own thread must not.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// Lets a route's handler block, by having another thread serve the other requests meanwhile.
pub(crate) async fn allow_blocking(request: Request, next: Next) -> Response {
    blocking(next.run(request)).await
}

/// `work`, with leave to block.
pub(crate) async fn blocking<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| block_in_place(|| work.as_mut().poll(context))).await
}
