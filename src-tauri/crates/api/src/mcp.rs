//! The MCP server. It keeps no state: each request's token says which session calls.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, header::AUTHORIZATION, request::Parts},
    middleware::{Next, from_fn_with_state},
    response::Response,
};
use nightjar_worker::{
    Handle,
    delegation::{ToolAccess, tools},
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::json;

use crate::error::{ApiError, Code};

pub(crate) const PATH: &str = "/mcp";
const MAX_REQUEST_BYTES: usize = 4 << 20;

#[derive(Clone)]
struct Server {
    worker: Handle,
}

pub(crate) fn router<S: Clone + Send + Sync + 'static>(worker: &Handle) -> Router<S> {
    let server = Server { worker: worker.clone() };
    let settings = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_REQUEST_BYTES);
    let guard = from_fn_with_state(worker.tools.clone(), sessions_only);
    let service = StreamableHttpService::new(
        move || Ok(server.clone()),
        Arc::new(NeverSessionManager::default()),
        settings,
    );
    Router::new().route_service(PATH, service).route_layer(guard)
}

async fn sessions_only(
    State(access): State<Arc<ToolAccess>>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if access.admits(token(request.headers())) {
        return Ok(next.run(request).await);
    }
    Err(Code::Unauthorized.saying("this needs the NIGHTJAR_MCP_TOKEN of a session that is running"))
}

fn token(headers: &HeaderMap) -> &str {
    headers
        .get(AUTHORIZATION)
        .and_then(|it| it.to_str().ok()?.strip_prefix("Bearer "))
        .unwrap_or_default()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("nightjar", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = tools::ALL.iter().map(|tool| {
            let (description, schema) = tool.describe();
            Tool::new(tool.name, description, schema)
        });
        Ok(ListToolsResult::with_all_items(listed.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown =
            || ErrorData::invalid_params(format!("there is no tool {:?}", request.name), None);
        let tool = tools::ALL.iter().find(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let token = context.extensions.get::<Parts>().map_or("", |http| token(&http.headers));
        let config = self.worker.config.borrow().clone();
        let arguments = request.arguments.unwrap_or_default().into();
        let Server { worker } = self;
        let answer = tokio::task::block_in_place(|| {
            tool.call(worker.context(), &config, &worker.tools, token, arguments)
        });
        Ok(answer
            .map_or_else(
                |error| CallToolResult::structured_error(json!(error)),
                CallToolResult::structured,
            )
            .into())
    }
}
