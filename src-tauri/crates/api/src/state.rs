//! What the routes share, and which worker a request is for.

use std::sync::Arc;

use axum::{extract::FromRequestParts, http::request::Parts};
use nightjar_model::config::Config;
use nightjar_worker::{Handle, History, Team, setup::Setup};
use tokio::sync::{broadcast, watch};

use crate::{
    AppRequest,
    demo::DemoSlot,
    error::{ApiError, Code},
    owner::Owner,
};

/// With this header a request is for the demo's worker.
const DEMO_HEADER: &str = "x-nightjar-demo";

pub(crate) struct Api {
    pub worker: Handle,
    pub owner: Owner,
    pub demo: DemoSlot,
    pub app_requests: broadcast::Sender<AppRequest>,
    /// Where the dashboard is served, such as `http://127.0.0.1:4400`.
    pub url: watch::Sender<String>,
}

impl Api {
    pub(crate) fn new(worker: Handle) -> Self {
        Self {
            worker,
            owner: Owner::new(),
            demo: DemoSlot::new(),
            app_requests: broadcast::Sender::new(8),
            url: watch::Sender::default(),
        }
    }
}

/// The user's worker, or the demo's.
pub(crate) struct Scope(pub Handle);

/// For what reaches beyond a home, which the demo must not: the keychain and the login item.
pub(crate) struct Real(pub Handle);

impl Scope {
    pub(crate) fn config(&self) -> Arc<Config> {
        self.0.config.borrow().clone()
    }

    pub(crate) fn team(&self) -> Team {
        Team::new(self.0.context().clone())
    }

    pub(crate) fn history(&self) -> History {
        History::new(self.0.context().clone())
    }
}

impl Real {
    pub(crate) fn setup(&self) -> Setup {
        Setup::new(self.0.context().clone())
    }
}

impl FromRequestParts<Arc<Api>> for Scope {
    type Rejection = ApiError;

    async fn from_request_parts(request: &mut Parts, api: &Arc<Api>) -> Result<Self, ApiError> {
        if !request.headers.contains_key(DEMO_HEADER) {
            return Ok(Self(api.worker.clone()));
        }
        api.demo.worker().await.map(Self).ok_or_else(|| Code::DemoOver.saying("the demo has ended"))
    }
}

impl FromRequestParts<Arc<Api>> for Real {
    type Rejection = ApiError;

    async fn from_request_parts(request: &mut Parts, api: &Arc<Api>) -> Result<Self, ApiError> {
        if request.headers.contains_key(DEMO_HEADER) {
            return Err(Code::Refused.saying("the demo cannot do that. Leave it first"));
        }
        Ok(Self(api.worker.clone()))
    }
}
