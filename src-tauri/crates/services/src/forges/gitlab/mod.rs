//! GitLab, hosted or self-managed.

mod decisions;
pub(crate) mod people;
mod pulls;
pub(crate) mod reviews;
pub(crate) mod text;

use nightjar_model::config::ForgeSetting;
use serde::Deserialize;
use url::Url;

use super::{
    client::RepoClient,
    kind::{ForgeKind, ForgeTool, Form, Probe},
};
use crate::{
    Token,
    http::{self, Api, Auth, Http, StatusCode},
};

pub(crate) const KIND: ForgeKind = ForgeKind {
    name: "GitLab",
    settings: &[ForgeSetting::GitLab],
    is_hosted: |host| host == "gitlab.com",
    probe: Probe {
        api_root,
        route: "version",
        field: "revision",
        rejection: (StatusCode::UNAUTHORIZED, "401 Unauthorized"),
    },
    has_subgroups: true,
    needs_git_suffix: true,
    token_scopes: "`api`, on an account with the Developer role or higher",
    token_page: |site| {
        let page = http::join(site, ["-", "user_settings", "personal_access_tokens"]);
        http::with_query(page, [("name", "Nightjar"), ("scopes", "api")])
    },
    tool: Some(ForgeTool {
        prints_token: &["glab", "config", "get", "token", "--host"],
        prints_is_short_lived: Some(&["glab", "config", "get", "is_oauth2", "--host"]),
    }),
    new_file_form: Form { path: "-/new", fields: ["file_name", "content"] },
    new_issue_form: Form { path: "-/issues/new", fields: ["issue[title]", "issue[description]"] },
    api,
    connect: |api, host, name| {
        let root = api.url(["projects", &name]);
        Box::new(GitLab { repo: RepoClient { api, host, name, root, page_size: PAGE_SIZE } })
    },
};

pub(crate) const PAGE_SIZE: (&str, &str) = ("per_page", "100");

struct GitLab {
    repo: RepoClient,
}

/// A project's settings. Which of them are shown depends on the account's role.
#[derive(Deserialize)]
struct ProjectSettings {
    archived: Option<bool>,
    merge_requests_access_level: Option<String>,
    builds_access_level: Option<String>,
    can_create_merge_request_in: Option<bool>,
}

fn api_root(site: &Url) -> Url {
    http::join(site, ["api", "v4"])
}

pub(crate) fn api(http: Http, site: &Url, token: Token) -> Api {
    Api::new(http, site, api_root(site)).with_token(Auth::Header("private-token"), token)
}
