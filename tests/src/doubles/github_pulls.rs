//! GitHub's reviews, checks, branches and hooks.

use serde_json::{Value, json};

use super::{
    Reply, Request,
    forge_fixture::{Kind, Said},
    text,
    world::{BOT, World},
};
use crate::{forge_fixture::Verdict, relay};

/// `None` for any other route. The issues of this double have their own numbers, and go first.
pub(super) fn serve(world: &mut World, request: &Request, path: &[&str]) -> Option<Reply> {
    let (body, number) = (&request.body, |text: &str| text.parse::<usize>().unwrap());
    let is_pull = |key: &str| {
        key.parse().is_ok_and(|key: usize| key <= world.pulls.len()) && world.find(key).is_none()
    };
    let list = |pull: &str, read: fn(&Said) -> Option<Value>| {
        request.page(world.said_on(pull).filter_map(read).collect(), 30)
    };
    let created = Reply::new(201, json!({}));
    Some(match (request.method.as_str(), path) {
        ("GET", ["issues", pull, "comments"]) if is_pull(pull) => {
            list(pull, |it| matches!(it.kind, Kind::Comment).then(|| record(it)))
        }
        ("POST", ["issues", pull, "comments"]) if is_pull(pull) => {
            world.say(number(pull), BOT, text(&body["body"]), Kind::Comment);
            created
        }
        ("GET", ["pulls", pull, "reviews"]) => list(pull, review),
        ("GET", ["pulls", pull, "comments"]) => list(pull, inline),
        ("POST", ["pulls", _, "comments", first, "replies"]) => {
            world.reply(number(first), text(&body["body"]));
            created
        }
        ("POST", ["issues" | "pulls", "comments", id, "reactions"]) => {
            world.talk.reactions.push(number(id));
            created
        }
        ("GET", ["branches", name @ ..]) => {
            let name = name.join("/");
            Reply::ok(
                json!({"commit": {"sha": world.tip(&name)}, "protected": world.talk.protected.contains(&name)}),
            )
        }
        ("GET", ["commits", _, "status"]) => {
            Reply::ok(json!({"state": "pending", "total_count": 0, "statuses": []}))
        }
        ("GET", ["commits", commit, "check-runs"]) => {
            counted(request, "check_runs", jobs(world, commit))
        }
        // A commit has one run, which has the id of its first job.
        ("GET", ["actions", "runs"]) => {
            let first = jobs(world, &request.asks("head_sha")?).into_iter().take(1);
            let runs = first.map(
                |job| json!({"id": job["id"], "name": "CI", "workflow_id": 1, "event": "push"}),
            );
            counted(request, "workflow_runs", runs.collect())
        }
        ("GET", ["actions", "runs", id, "jobs"]) => {
            counted(request, "jobs", jobs(world, &world.talk.checks[number(id)].commit))
        }
        ("GET", ["actions", "jobs", id, "logs"]) => {
            Reply::to_storage(world, &world.talk.checks[number(id)].log)
        }
        ("GET", ["hooks"]) => request.page(world.hooks(), 30),
        ("POST", ["hooks"]) => Reply::new(201, world.add_hook(body.clone())),
        ("DELETE", ["hooks", id]) => {
            world.talk.hooks[number(id)].take();
            Reply::new(204, "".into())
        }
        ("POST", ["hooks", id, "pings"]) => {
            let config = &world.talk.hooks[number(id)]["config"];
            relay::deliver(
                text(&config["url"]),
                text(&config["secret"]),
                r#"{"zen": "Ping", "hook_id": 1}"#,
            );
            Reply::new(204, "".into())
        }
        _ => return None,
    })
}

fn counted(request: &Request, field: &str, all: Vec<Value>) -> Reply {
    Reply::ok(json!({"total_count": all.len(), field: request.page(all, 30).body}))
}

fn jobs(world: &World, commit: &str) -> Vec<Value> {
    let jobs = world.talk.checks.iter().enumerate().filter(|(_, job)| job.commit == commit);
    jobs.map(|(id, job)| {
        let conclusion = if job.passes { "success" } else { "failure" };
        json!({"id": id, "name": job.name, "status": "completed", "conclusion": conclusion, "app": {"slug": "github-actions"}})
    })
    .collect()
}

fn record(said: &Said) -> Value {
    let kind = if said.author.ends_with("-bot") { "Bot" } else { "User" };
    json!({"id": said.id, "user": {"login": said.author, "type": kind}, "body": said.body, "created_at": said.at})
}

fn review(said: &Said) -> Option<Value> {
    let Kind::Review(verdict) = said.kind else { return None };
    let mut record = record(said);
    record["state"] = verdict
        .map_or("COMMENTED", |it| ["APPROVED", "CHANGES_REQUESTED", "PENDING"][it as usize])
        .into();
    record["submitted_at"] =
        json!((verdict != Some(Verdict::Draft)).then_some(record["created_at"].take()));
    Some(record)
}

fn inline(said: &Said) -> Option<Value> {
    let Kind::Inline { review, first, path } = &said.kind else { return None };
    let mut record = record(said);
    let own = json!({"pull_request_review_id": review, "in_reply_to_id": (*first != said.id).then_some(first), "path": path, "line": 1, "side": "RIGHT", "diff_hunk": "@@ -0,0 +1 @@"});
    record.as_object_mut()?.extend(own.as_object()?.clone());
    Some(record)
}
