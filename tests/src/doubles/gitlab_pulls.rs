//! GitLab's discussions, statuses, branches and hooks.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    Reply, Request,
    forge_fixture::{Kind, Said},
    text,
    world::{BOT, World},
};
use crate::{forge_fixture::Verdict, http, repository::DEFAULT_BRANCH};

const MERGE: &str = "merge-of-";

/// The commit that a merged results pipeline for `tip` runs on.
pub fn merge_of(tip: &str) -> String {
    format!("{MERGE}{tip}")
}

/// The latest, or `null`. It has the id of its last job.
pub(super) fn merged_results_pipeline(world: &World) -> Value {
    let last = world.talk.checks.iter().enumerate().rfind(|(_, job)| job.commit.starts_with(MERGE));
    json!(last.map(|(id, job)| json!({"id": id, "sha": job.commit, "status": if job.passes { "success" } else { "failed" }})))
}

fn jobs(world: &World, commit: &str) -> Vec<Value> {
    world
        .jobs_of(commit)
        .map(|(id, job)| {
            let status = match (job.is_running, job.passes) {
                (true, _) => "running",
                (_, true) => "success",
                _ => "failed",
            };
            json!({"id": id, "name": job.name, "status": status, "allow_failure": false})
        })
        .collect()
}

/// `None` for any other route.
pub(super) fn serve(world: &mut World, request: &Request, path: &[&str]) -> Option<Reply> {
    let (body, number, created) =
        (&request.body, |text: &str| text.parse::<usize>().unwrap(), Reply::new(201, json!({})));
    Some(match (request.method.as_str(), path) {
        ("GET", ["merge_requests", iid, "discussions"]) => {
            request.page(discussions(world, iid), 20)
        }
        ("PUT", ["merge_requests", iid]) => {
            let labels = body["add_labels"]
                .as_str()
                .map(|all| Value::from_iter(all.split(',').map(|name| json!({"name": name}))));
            let reviewers =
                (body["reviewer_ids"] == json!([2])).then(|| json!([{"login": "member"}]));
            let is_draft = body["title"].as_str().map(|it| it.to_lowercase().starts_with("draft:"));
            let fields = json!({"title": body["title"], "body": body["description"], "draft": is_draft, "labels": labels, "requested_reviewers": reviewers});
            world.retarget(number(iid), &body["target_branch"]);
            world.edit_pull(number(iid), &fields);
            Reply::ok(json!({"iid": number(iid)}))
        }
        ("POST", ["uploads"])
            if request.header("content-type").starts_with("multipart/form-data") =>
        {
            Reply::new(201, json!({"url": "/uploads/66dbcd21ec5d24ed6ea225176098d52b/picture.png"}))
        }
        ("POST", ["jobs", id, "retry"]) => {
            world.run_again(number(id));
            created
        }
        ("POST", ["merge_requests", iid, "notes"]) => {
            world.say(number(iid), BOT, text(&body["body"]), Kind::Comment);
            created
        }
        ("POST", ["merge_requests", _, "discussions", id, "notes"]) => {
            world.reply(number(id), text(&body["body"]));
            created
        }
        ("POST", ["merge_requests", _, "notes", id, "award_emoji"])
            if world.talk.reactions.contains(&number(id)) =>
        {
            Reply::saying(404, "404 Award Emoji Name has already been taken Not Found")
        }
        ("POST", ["merge_requests", _, "notes", id, "award_emoji"]) => {
            world.talk.reactions.push(number(id));
            created
        }
        ("GET", ["repository", "branches", name]) => {
            let name = name.replace("%2F", "/");
            Reply::ok(
                json!({"commit": {"id": world.tip(&name)}, "default": name == DEFAULT_BRANCH, "protected": world.talk.protected.contains(&name)}),
            )
        }
        ("GET", ["repository", "commits", commit, "statuses"]) => {
            request.page(jobs(world, commit), 20)
        }
        ("GET", ["repository", "commits", commit]) => Reply::ok(
            json!({"id": commit, "parent_ids": [world.tip(DEFAULT_BRANCH), commit.strip_prefix(MERGE)?]}),
        ),
        ("GET", ["pipelines", id, "jobs"]) => {
            request.page(jobs(world, &world.talk.checks[number(id)].commit), 20)
        }
        ("GET", ["jobs", id, "trace"]) => {
            Reply::ok(world.files[&world.talk.checks[number(id)].log].clone().into())
        }
        ("GET", ["hooks"]) => request.page(world.hooks(), 20),
        ("POST", ["hooks"]) => Reply::new(201, world.add_hook(body.clone())),
        ("DELETE", ["hooks", id]) => {
            world.talk.hooks[number(id)].take();
            Reply::new(204, "".into())
        }
        ("POST", ["hooks", id, "test", "push_events"]) => {
            let hook = &world.talk.hooks[number(id)];
            http::answer(
                http::request(http::Method::POST, text(&hook["url"]))
                    .header("x-gitlab-token", text(&hook["token"]))
                    .json(&json!({"object_kind": "push"})),
            );
            created
        }
        _ => return None,
    })
}

/// A review is a note and a system note. Drafts are in a list of their own.
fn discussions(world: &World, iid: &str) -> Vec<Value> {
    let note = |said: &Said| json!({"id": said.id, "author": {"username": said.author}, "body": said.body, "created_at": said.at, "updated_at": said.at, "system": false});
    let is_draft = |review: usize| {
        matches!(world.talk.said[review - 1].kind, Kind::Review(Some(Verdict::Draft)))
    };
    let mut threads = BTreeMap::<usize, Vec<Value>>::new();
    for said in world.said_on(iid) {
        let mut record = note(said);
        match &said.kind {
            Kind::Review(None | Some(Verdict::Draft)) => {}
            Kind::Inline { review, .. } if is_draft(*review) => {}
            Kind::Inline { first, path, line, .. } => {
                record["position"] = json!({"new_path": path, if *line < 0 { "old_line" } else { "new_line" }: line.abs()});
                threads.entry(*first).or_default().push(record);
            }
            Kind::Review(Some(verdict)) => {
                threads.extend((!said.body.is_empty()).then(|| (said.id, vec![record.clone()])));
                let words = if *verdict == Verdict::Approve {
                    "approved this merge request"
                } else {
                    "requested changes"
                };
                (record["id"], record["system"], record["body"]) =
                    ((said.id + 9000).into(), true.into(), words.into());
                threads.insert(said.id + 9000, vec![record]);
            }
            Kind::Comment => drop(threads.insert(said.id, vec![record])),
        }
    }
    threads.into_iter().map(|(id, notes)| json!({"id": id.to_string(), "individual_note": notes[0]["position"].is_null(), "notes": notes})).collect()
}
