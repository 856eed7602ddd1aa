//! Reviewing, closing and merging on GitHub. The token's account is an administrator of a repository
//! that lets those pass over a branch's protection, as GitHub does by default.

use serde_json::{Value, json};

use super::{Reply, Request, text, world::World};

/// What a single pull request has beside what the list shows.
pub(super) fn with_merge_state(world: &World, mut pull: Value) -> Value {
    pull["mergeable_state"] = match () {
        () if pull["mergeable"] == false => "dirty",
        () if world.lacks_approval(&pull["number"].to_string()) => "blocked",
        () => "clean",
    }
    .into();
    pull
}

/// `None` for any other route.
pub(super) fn serve(world: &mut World, request: &Request, path: &[&str]) -> Option<Reply> {
    let ["pulls", number, below @ ..] = path else { return None };
    let (body, number) = (&request.body, number.parse::<usize>().ok()?);
    Some(match (request.method.as_str(), below) {
        ("PATCH", []) if body["state"] == "closed" => {
            world.close_pull(number);
            Reply::ok(world.pulls[number - 1].clone())
        }
        ("POST", ["reviews"]) => review(world, number, body),
        ("PUT", ["merge"]) => merge(world, number, body),
        _ => return None,
    })
}

fn review(world: &mut World, pull: usize, body: &Value) -> Reply {
    let refused =
        |why: &str| Reply::new(422, json!({"message": "Unprocessable Entity", "errors": [why]}));
    match text(&body["event"]) {
        "APPROVE" => return refused("Can not approve your own pull request"),
        "REQUEST_CHANGES" => return refused("Can not request changes on your own pull request"),
        "COMMENT" if !text(&body["body"]).is_empty() => {}
        _ => return refused("Body is required"),
    }
    let inline = body["comments"].as_array().into_iter().flatten().map(|it| {
        let sign = if it["side"] == "LEFT" { -1 } else { 1 };
        (text(&it["path"]).into(), sign * it["line"].as_i64().unwrap(), text(&it["body"]).into())
    });
    world.add_own_review(pull, text(&body["body"]), inline.collect());
    Reply::ok(json!({"state": "COMMENTED"}))
}

fn merge(world: &mut World, number: usize, body: &Value) -> Reply {
    let pull = world.pull_now(&world.pulls[number - 1]);
    let method = body["merge_method"].as_str().unwrap_or("merge");
    if pull["state"] != "open" || pull["mergeable"] == false {
        Reply::saying(405, "Pull Request is not mergeable")
    } else if pull["draft"] == true {
        Reply::saying(405, "Pull Request is still a draft")
    } else if !body["sha"].is_null() && body["sha"] != pull["head"]["sha"] {
        Reply::saying(409, "Head branch was modified. Review and try the merge again.")
    } else if world.talk.allows_only_squash && method != "squash" {
        Reply::saying(405, "Merge commits are not allowed on this repository.")
    } else {
        world.merge(number, method != "merge");
        Reply::ok(json!({"merged": true, "message": "Pull Request successfully merged"}))
    }
}
