//! Every route. One that is added below `/api` needs the owner's token unless it is put in `open`.

pub(crate) mod alerts;
pub(crate) mod automations;
pub(crate) mod backlog;
pub(crate) mod control;
mod help;
pub(crate) mod hours;
mod lessons;
pub(crate) mod machine;
mod open;
pub(crate) mod report;
pub(crate) mod reviews;
mod runners;
pub(crate) mod runs;
pub(crate) mod sandbox;
pub(crate) mod settings;
pub(crate) mod setup;
pub(crate) mod team;

use std::sync::Arc;

use axum::{
    Extension, Router,
    middleware::{from_fn_with_state, map_response},
    routing::{delete, get, patch, post, put},
};
use tokio_util::sync::CancellationToken;

use crate::{
    assets,
    error::{self, ApiError, Code},
    events, guard, mcp,
    state::Api,
    threads,
};
pub(crate) use open::SignInCode;

pub(crate) fn router(api: &Arc<Api>, port: u16, closing: CancellationToken) -> Router {
    let owners = Router::new()
        .route("/events", get(events::serve))
        .route("/overview", get(report::overview))
        .route("/report", get(report::morning))
        .route("/outcomes", get(report::outcomes))
        .route("/queue", get(report::queue))
        .route("/queue/refresh", post(report::refresh_queue))
        .route("/tonight", get(report::tonight).post(report::choose))
        .route("/backlogs/{repo}", get(backlog::board).post(backlog::add))
        .route("/automations", get(automations::list))
        .route("/automations/{id}/run", post(automations::run))
        .route("/relays/{repo}", put(automations::pair))
        .route("/runs", get(runs::list))
        .route("/runs/{id}", get(runs::detail))
        .route("/runs/{id}/transcript", get(runs::transcript))
        .route("/runs/{id}/changes", get(runs::changes))
        .route("/runs/{id}/patch", get(runs::patch))
        .route("/runs/{id}/pictures/{name}", get(runs::picture))
        .route("/runs/{id}/cancel", post(control::cancel))
        .route("/runs/{id}/retry", post(control::retry))
        .route("/runs/{id}/answer", post(control::answer))
        .route("/runs/{id}/dismiss", post(control::dismiss))
        .route("/runs/{id}/restore", post(runs::restore))
        .route("/runs/{id}/review", get(reviews::read).post(reviews::ask_for_changes))
        .route("/runs/{id}/diff", get(reviews::diff))
        .route("/runs/{id}/seen", post(reviews::note_seen))
        .route("/runs/{id}/approve", post(reviews::approve))
        .route("/runs/{id}/ready", post(reviews::mark_ready))
        .route("/runs/{id}/close", post(reviews::close))
        .route("/runs/{id}/merge", delete(reviews::cancel_merge))
        .route("/merges", post(reviews::merge))
        .route("/merge-methods/{repo}", get(reviews::methods))
        .route("/runs/{id}/lesson", post(lessons::accept).delete(lessons::decline))
        .route("/lessons/{repo}/proposal", post(lessons::propose))
        .route("/runs/{id}/sessions", get(team::tree))
        .route("/runs/{id}/message", post(team::message))
        .route("/team", get(team::read).post(team::add_starters))
        .route("/employees/{name}", patch(team::edit_employee).delete(team::remove_employee))
        .route("/approvals", get(team::inbox))
        .route("/approvals/{id}", post(team::decide))
        .route("/workflows/{name}/start", post(team::start_workflow))
        .route("/run-now", post(control::run_now))
        .route("/preview", post(control::preview))
        .route("/pause", post(control::pause))
        .route("/resume", post(control::resume))
        .route("/settings", get(settings::read).patch(settings::save))
        .route("/sandbox", get(sandbox::list).delete(sandbox::turn_off))
        .route("/sandbox/{repo}/hosts", post(sandbox::allow))
        .route("/sandbox/{repo}/caches", delete(sandbox::clear_caches))
        .route("/hours", get(hours::choices).post(hours::preview))
        .route("/tokens", get(machine::tokens))
        .route(
            "/tokens/{host}",
            get(machine::token_need).put(machine::replace_token).delete(machine::remove_token),
        )
        .route("/alerts", get(alerts::list).post(alerts::add))
        .route("/alerts/{name}", patch(alerts::change).delete(alerts::remove))
        .route("/alerts/{name}/test", post(alerts::test))
        .route("/alert-secret", get(alerts::signing_secret))
        .route("/login-item", get(machine::login_item).put(machine::set_login_item))
        .route("/app", post(machine::ask_app))
        .route("/setup/locate", post(setup::locate))
        .route("/setup/examine", post(setup::examine))
        .route("/setup/trial", post(setup::trial))
        .route("/setup/agents", get(setup::agents))
        .route("/setup/first-task", post(setup::first_task))
        .route("/setup/finish", post(setup::finish))
        .route("/doctor", get(setup::doctor))
        .route("/manual", get(help::pages))
        .route("/help/{topic}", get(help::entry))
        .route("/demo", post(setup::start_demo).delete(setup::stop_demo))
        .route("/sign-in-codes", post(open::new_code))
        .fallback(async || Code::NotFound.saying("there is no such route"))
        .layer(axum::middleware::from_fn(threads::allow_blocking))
        .layer(from_fn_with_state(api.clone(), guard::owner_only));
    Router::new()
        .route("/api/health", get(open::health))
        .route(
            "/api/worker",
            get(open::summary).layer(axum::middleware::from_fn(threads::allow_blocking)),
        )
        .route("/sign-in", post(open::sign_in))
        .merge(mcp::router(&api.worker))
        .nest("/api", owners)
        .fallback(get(assets::serve))
        .layer(Extension(closing))
        .layer(map_response(error::with_code))
        .layer(from_fn_with_state(port, guard::same_origin))
        .layer(map_response(guard::with_policy))
        .with_state(api.clone())
}

/// Does `work` apart from the request, so that leaving the page does not cut a fetch short.
async fn apart<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::spawn(threads::blocking(work)).await.map_err(|crash| Code::Internal.saying(crash))
}
