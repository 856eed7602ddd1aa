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
        ("PATCH", ["pulls", pull]) => {
            world.retarget(number(pull), &body["base"]);
            world.edit_pull(number(pull), &json!({"title": body["title"], "body": body["body"]}));
            Reply::ok(world.pulls[number(pull) - 1].clone())
        }
        ("POST", ["issues", pull, "labels"]) if is_pull(pull) => {
            let labels: Value = names(&body["labels"]).map(|name| json!({"name": name})).collect();
            world.edit_pull(number(pull), &json!({"labels": labels}));
            Reply::ok(labels)
        }
        ("POST", ["pulls", pull, "requested_reviewers"]) => {
            if names(&body["reviewers"]).any(|login| login == BOT) {
                return Some(Reply::saying(
                    422,
                    "Review cannot be requested from pull request author.",
                ));
            } else if names(&body["reviewers"]).any(|login| login != "member") {
                return Some(Reply::saying(
                    422,
                    "Reviews may only be requested from collaborators.",
                ));
            }
            let people: Value =
                names(&body["reviewers"]).map(|login| json!({"login": login})).collect();
            world.edit_pull(number(pull), &json!({"requested_reviewers": people}));
            created
        }
        ("GET", ["actions", "jobs", id]) => {
            let job = &world.talk.checks[number(id)];
            let run = world.talk.checks.iter().position(|it| it.commit == job.commit);
            Reply::ok(json!({"id": number(id), "run_id": run, "run_attempt": job.attempt}))
        }
        ("GET", ["actions", "runs", id]) => {
            let attempts =
                world.jobs_of(&world.talk.checks[number(id)].commit).map(|(_, job)| job.attempt);
            Reply::ok(
                json!({"id": number(id), "status": "completed", "run_attempt": attempts.max()}),
            )
        }
        ("POST", ["actions", "runs", id, "rerun-failed-jobs"]) => {
            let jobs = world.jobs_of(&world.talk.checks[number(id)].commit);
            let failed: Vec<_> = jobs.filter(|(_, job)| !job.passes).map(|(id, _)| id).collect();
            failed.into_iter().for_each(|id| world.run_again(id));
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

/// Only GraphQL turns a pull request into a draft, or back. `None` for any other document.
pub(super) fn set_draft(world: &mut World, request: &Request) -> Option<Reply> {
    let mutations = [("convertPullRequestToDraft", true), ("markPullRequestReadyForReview", false)];
    let (name, is_draft) =
        mutations.into_iter().find(|(name, _)| text(&request.body["query"]).contains(name))?;
    let place =
        world.pulls.iter().position(|it| it["node_id"] == request.body["variables"]["id"])?;
    world.edit_pull(place + 1, &json!({"draft": is_draft}));
    Some(Reply::ok(json!({"data": {name: {"clientMutationId": null}}})))
}

fn names(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().map(text)
}

fn counted(request: &Request, field: &str, all: Vec<Value>) -> Reply {
    Reply::ok(json!({"total_count": all.len(), field: request.page(all, 30).body}))
}

fn jobs(world: &World, commit: &str) -> Vec<Value> {
    world.jobs_of(commit).map(|(id, job)| {
        let conclusion = if job.passes { "success" } else { "failure" };
        let (status, conclusion) = if job.is_running { ("in_progress", None) } else { ("completed", Some(conclusion)) };
        json!({"id": id, "name": job.name, "status": status, "conclusion": conclusion, "app": {"slug": "github-actions"}})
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
    let Kind::Inline { review, first, path, line } = &said.kind else { return None };
    let mut record = record(said);
    let own = json!({"pull_request_review_id": review, "in_reply_to_id": (*first != said.id).then_some(first), "path": path, "line": line.abs(), "side": if *line < 0 { "LEFT" } else { "RIGHT" }, "diff_hunk": "@@ -0,0 +1 @@"});
    record.as_object_mut()?.extend(own.as_object()?.clone());
    Some(record)
}
