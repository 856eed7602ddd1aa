//! The event stream, by which nothing has to poll.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use axum::{
    Extension,
    extract::State,
    response::{Sse, sse},
};
use futures_util::{Stream, StreamExt, stream};
use nightjar_model::{
    ids::RunId,
    text::{clip, one_line},
};
use nightjar_worker::Handle;
use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast::error::TryRecvError, mpsc};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::{
    AppRequest, Overview,
    state::{Api, Scope},
};

/// However fast an agent prints.
const ACTIVITY_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(rename = "ServerEvent")]
pub enum Event {
    /// First, and then at each change.
    Overview {
        overview: Box<Overview>,
    },
    /// A run's transcript has grown.
    Activity {
        run: RunId,
        text: String,
    },
    App {
        request: AppRequest,
    },
}

pub(crate) async fn serve(
    State(api): State<Arc<Api>>,
    Extension(closing): Extension<CancellationToken>,
    Scope(worker): Scope,
) -> Sse<impl Stream<Item = Result<sse::Event, axum::Error>>> {
    let (sender, mut receiver) = mpsc::channel(1);
    tokio::spawn(async move {
        let is_demo = !Arc::ptr_eq(worker.context(), api.worker.context());
        let _seat = is_demo.then(|| api.demo.audience.subscribe());
        tokio::select! {
            _ = forward(&api, &worker, &sender) => {}
            () = sender.closed() => {}
            () = closing.cancelled() => {}
        }
    });
    let events = stream::poll_fn(move |context| receiver.poll_recv(context));
    Sse::new(events.map(|event| sse::Event::default().json_data(event)))
}

/// Ends with the worker, or with the client.
async fn forward(api: &Api, worker: &Handle, client: &mpsc::Sender<Event>) -> Option<()> {
    let mut status = worker.status.clone();
    let mut activity = worker.activity();
    let mut requests = api.app_requests.subscribe();
    let mut sent = None;
    status.mark_changed();
    loop {
        tokio::select! {
            changed = status.changed() => {
                changed.ok()?;
                let overview = tokio::task::block_in_place(|| Overview::of(worker)).ok()?;
                if sent.replace(overview.clone()).as_ref() != Some(&overview) {
                    client.send(Event::Overview { overview: overview.into() }).await.ok()?;
                }
            }
            Ok(request) = requests.recv() => client.send(Event::App { request }).await.ok()?,
            heard = activity.recv() => {
                tokio::time::sleep(ACTIVITY_INTERVAL).await;
                let later = std::iter::from_fn(|| match activity.try_recv() {
                    Err(TryRecvError::Empty | TryRecvError::Closed) => None,
                    other => Some(other.ok()),
                });
                let latest: BTreeMap<_, _> = heard.into_iter().chain(later.flatten()).collect();
                for (run, event) in latest {
                    client.send(Event::Activity { run, text: one_line(&clip(&event.text, 200)) }).await.ok()?;
                }
            }
        }
    }
}
