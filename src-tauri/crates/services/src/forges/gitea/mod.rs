//! Gitea, and its fork Forgejo.

mod decisions;
mod pulls;
mod reviews;

use nightjar_model::config::ForgeSetting;
use url::Url;

use super::{
    client::RepoClient,
    github_style,
    kind::{ForgeKind, Form, Probe},
};
use crate::{
    Token,
    http::{self, Api, Auth, Http, StatusCode},
};

pub(crate) const KIND: ForgeKind = ForgeKind {
    name: "Gitea",
    settings: &[ForgeSetting::Gitea, ForgeSetting::Forgejo],
    is_hosted: |_| false,
    probe: Probe {
        api_root,
        route: "version",
        field: "version",
        rejection: (StatusCode::FORBIDDEN, "signed in"),
    },
    has_subgroups: false,
    needs_git_suffix: false,
    token_scopes: "the rights to write `repository` and `issue`, and to read `user`",
    token_page: |site| http::join(site, ["user", "settings", "applications"]),
    tool: None,
    new_file_form: Form { path: "_new", fields: ["filename", "value"] },
    new_issue_form: Form { path: "issues/new", fields: ["title", "body"] },
    api,
    connect: |api, host, name| {
        let root = github_style::repo_url(&api, &name);
        Box::new(Gitea { repo: RepoClient { api, host, name, root, page_size: PAGE_SIZE } })
    },
};

pub(crate) const PAGE_SIZE: (&str, &str) = ("limit", "50");

struct Gitea {
    repo: RepoClient,
}

fn api_root(site: &Url) -> Url {
    http::join(site, ["api", "v1"])
}

pub(crate) fn api(http: Http, site: &Url, token: Token) -> Api {
    Api::new(http, site, api_root(site)).with_token(Auth::Bearer, token)
}
