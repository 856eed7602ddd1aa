//! Who an account on GitLab is, and its role in a project.

use nightjar_model::trust::{Access, Person};
use serde::Deserialize;
use url::Url;

use super::PAGE_SIZE;
use crate::http::{self, Api, HttpError, StatusCode};

/// The lowest role that may label an issue.
pub(crate) const PLANNER: u64 = 15;
/// The lowest role that may push.
pub(super) const DEVELOPER: u64 = 30;
const ADMINISTRATOR: u64 = 60;

#[derive(Deserialize)]
pub(crate) struct User {
    pub username: String,
    pub bot: Option<bool>,
}

#[derive(Deserialize)]
struct OwnAccount {
    id: u64,
    /// Only administrators are told.
    is_admin: Option<bool>,
}

#[derive(Deserialize)]
struct Member {
    username: String,
    access_level: u64,
}

pub(crate) fn person(user: Option<&User>) -> Person {
    Person::with_login(user.map_or("", |user| &user.username))
}

/// The token's account, if it may ask.
pub(crate) async fn me(api: &Api) -> Result<Option<Person>, HttpError> {
    let user = http::if_allowed(api.get::<User>(api.url(["user"])).await)?;
    Ok(user.map(|user| Person::with_login(&user.username)))
}

/// What `who` may do in the project at `project`.
pub(crate) async fn access(api: &Api, project: &Url, who: &Person) -> Result<Access, HttpError> {
    let Some(login) = who.handles.first() else { return Ok(Access::Less) };
    let query = [("query", login.as_str()), PAGE_SIZE];
    let url = http::with_query(http::join(project, ["members", "all"]), query);
    let may_push = |member: &Member| {
        Person::with_login(&member.username) == *who && member.access_level >= DEVELOPER
    };
    Ok(match http::if_allowed(api.list(url).await)? {
        Some(members) if members.iter().any(may_push) => Access::Write,
        Some(_) => Access::Less,
        None => Access::Unknown,
    })
}

/// The role of the token's account in a project, also through a group. It is 0 for none.
pub(crate) async fn own_role(api: &Api, project: &Url) -> Result<u64, HttpError> {
    let me: OwnAccount = api.get(api.url(["user"])).await?;
    if me.is_admin == Some(true) {
        return Ok(ADMINISTRATOR);
    }
    match api.get::<Member>(http::join(project, ["members", "all", &me.id.to_string()])).await {
        Err(HttpError::Status { status: StatusCode::NOT_FOUND, .. }) => Ok(0),
        member => Ok(member?.access_level),
    }
}
