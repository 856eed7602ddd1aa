//! Draft notes, approving, closing and merging on GitLab.

use serde_json::{Value, json};

use super::{
    Reply, Request,
    forge_fixture::Kind,
    text,
    world::{BOT, World},
};

pub(super) fn merge_status(world: &World, pull: &Value) -> &'static str {
    match () {
        () if pull["state"] != "open" => "not_open",
        () if pull["draft"] == true => "draft_status",
        () if pull["mergeable"] == false => "conflict",
        () if world.lacks_approval(&pull["number"].to_string()) => "not_approved",
        () => "mergeable",
    }
}

pub(super) fn diff_refs(world: &World, pull: &Value) -> Value {
    let base = world.tip(text(&pull["base"]["ref"]));
    json!({"base_sha": base, "start_sha": base, "head_sha": pull["head"]["sha"]})
}

/// `None` for any other route.
pub(super) fn serve(world: &mut World, request: &Request, path: &[&str]) -> Option<Reply> {
    let ["merge_requests", iid, below @ ..] = path else { return None };
    let (body, iid) = (&request.body, iid.parse::<usize>().ok()?);
    let no_content = Reply::new(204, "".into());
    Some(match (request.method.as_str(), below) {
        ("PUT", []) if body["state_event"] == "close" => {
            world.close_pull(iid);
            Reply::ok(json!({"iid": iid}))
        }
        ("PUT", ["merge"]) => merge(world, iid, body),
        // By default an author may not approve.
        ("POST", ["approve"]) => Reply::saying(401, "401 Unauthorized"),
        ("GET", ["draft_notes"]) => Reply::ok(
            world.talk.draft_notes.iter().filter(|it| it["iid"] == iid).cloned().collect(),
        ),
        ("POST", ["draft_notes"]) => {
            let (position, id) = (&body["position"], world.talk.draft_notes.len());
            let required =
                ["base_sha", "start_sha", "head_sha", "position_type", "new_path", "old_path"];
            if position.is_object() && required.iter().any(|name| position[name].is_null()) {
                return Some(Reply::new(400, json!({"error": "position is incomplete"})));
            }
            let draft = json!({"id": id, "iid": iid, "note": body["note"], "position": position});
            world.talk.draft_notes.push(draft.clone());
            Reply::new(201, draft)
        }
        ("DELETE", ["draft_notes", id]) => {
            world.talk.draft_notes[id.parse::<usize>().ok()?].take();
            no_content
        }
        ("POST", ["draft_notes", "bulk_publish"]) => {
            publish(world, iid);
            no_content
        }
        _ => return None,
    })
}

fn publish(world: &mut World, iid: usize) {
    let drafts = Vec::from_iter(
        world.talk.draft_notes.iter_mut().filter(|it| it["iid"] == iid).map(Value::take),
    );
    let mut inline = Vec::new();
    for draft in &drafts {
        let (note, position) = (text(&draft["note"]), &draft["position"]);
        world.commands.extend(note.lines().filter(|line| line.starts_with('/')).map(Into::into));
        match position["new_line"].as_i64().or(position["old_line"].as_i64().map(|line| -line)) {
            Some(line) => inline.push((text(&position["new_path"]).into(), line, note.into())),
            None => drop(world.say(iid, BOT, note, Kind::Comment)),
        }
    }
    world.add_own_review(iid, "", inline);
}

fn merge(world: &mut World, iid: usize, body: &Value) -> Reply {
    let pull = world.pull_now(&world.pulls[iid - 1]);
    if merge_status(world, &pull) != "mergeable" {
        Reply::saying(405, "405 Method Not Allowed")
    } else if !body["sha"].is_null() && body["sha"] != pull["head"]["sha"] {
        Reply::saying(409, "SHA does not match HEAD of source branch")
    } else {
        world.merge(iid, body["squash"] == true || world.talk.allows_only_squash);
        Reply::ok(json!({"iid": iid, "state": "merged"}))
    }
}
