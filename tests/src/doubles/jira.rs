//! Jira's REST API: version 3 on Cloud, and version 2 on Data Center.

use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::{
    Reply, Request, Service, TOKEN, text,
    world::{BOT, Note, STATUSES, Ticket, World},
};

/// Fewer than Nightjar asks for.
const PAGE: usize = 40;
const POINTS: &str = "customfield_10016";

pub(super) fn limit(seconds: i64) -> Reply {
    Reply {
        headers: vec![("retry-after", seconds.to_string())],
        ..refusal(429, "Rate limit exceeded")
    }
}

fn refusal(status: u16, why: &str) -> Reply {
    Reply::new(status, json!({"errorMessages": [why], "errors": {}}))
}

pub(super) fn serve(world: &mut World, request: &Request) -> Reply {
    let is_cloud = world.service == Service::JiraCloud;
    let login = if is_cloud {
        format!("Basic {}", BASE64_STANDARD.encode(format!("bot@example.com:{TOKEN}")))
    } else {
        format!("Bearer {TOKEN}")
    };
    let (whole, is_known) = (request.path(), request.header("authorization") == login);
    let path =
        whole.strip_prefix(&["rest", "api", if is_cloud { "3" } else { "2" }]).unwrap_or(&whole);
    match (path, is_cloud) {
        // A stranger may search, and finds nothing.
        (["search", "jql"], true) if !is_known => Reply::ok(json!({"issues": [], "isLast": true})),
        _ if !is_known => {
            Reply::new(401, "Client must be authenticated to access this resource.".into())
        }
        (["search"], true) => refusal(410, "The requested API has been removed"),
        (["search", "jql"], true) | (["search"], false) => {
            search(world, &request.body).unwrap_or_else(|why| refusal(400, &why))
        }
        (["issue"], _) => Reply::new(
            201,
            json!({"key": world.file(&request.body["fields"]["summary"], &request.body["fields"]["description"]).key()}),
        ),
        (["issueLink"], _) => Reply::new(201, "".into()),
        (["field"], _) => Reply::ok(
            json!([{"id": POINTS, "name": "Story point estimate"}, {"id": "summary", "name": "Summary"}]),
        ),
        (["myself"], _) => Reply::ok(user(BOT)),
        (["status"], _) => Reply::ok(STATUSES.iter().map(|it| status(it.0)).collect()),
        (["mypermissions"], _) => Reply::ok(
            json!({"permissions": {"ADD_COMMENTS": {"havePermission": true}, "TRANSITION_ISSUES": {"havePermission": true}}}),
        ),
        (["project", "search"], true) => Reply::ok(json!({"values": [{"key": "APP"}]})),
        (["project"], false) => Reply::ok(json!([{"key": "APP"}])),
        (["label"], true) => Reply::ok(json!({"values": world.labels})),
        (["jql", "autocompletedata", "suggestions"], false) => Reply::ok(
            json!({"results": Vec::from_iter(world.labels.iter().map(|it| json!({"value": it})))}),
        ),
        (["attachment", "content", name], true) | (["secure", "attachment", _, name], false) => {
            Reply::to_storage(world, name)
        }
        (["issue", key, below @ ..], _) if world.find(key).is_some() => {
            one_issue(world, request, key, below)
        }
        _ => refusal(404, "Issue does not exist or you do not have permission to see it."),
    }
}

/// It knows conditions that are joined by AND.
fn search(world: &World, request: &Value) -> Result<Reply, String> {
    let (condition, order) =
        text(&request["jql"]).split_once(" ORDER BY ").unwrap_or((text(&request["jql"]), ""));
    let mut found: Vec<_> = world.tickets.iter().collect();
    for clause in condition.replace(['(', ')', '"'], "").split(" AND ") {
        match clause.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["labels", "=", label] => found.retain(|it| it.has(label)),
            ["status", "=", name] => found.retain(|it| it.status == name),
            ["key", "=", key] => found.retain(|it| it.key() == key),
            ["statusCategory", "!=", "Done"] => found.retain(|it| !it.is_closed()),
            ["creator", "=", "currentUser"] => found.retain(|it| it.author == BOT),
            ["project", "=", "APP"] | ["created", ">=", _] => {}
            _ => return Err(format!("Error in the JQL Query: {clause}")),
        }
    }
    found.sort_by_key(|it| order.starts_with("priority DESC") && !it.is_urgent);
    let start =
        request["startAt"].as_u64().or(text(&request["nextPageToken"]).parse().ok()).unwrap_or(0)
            as usize;
    let wanted: Vec<_> = request["fields"].as_array().into_iter().flatten().map(text).collect();
    let issues: Vec<_> =
        found.iter().skip(start).take(PAGE).map(|it| issue(world, it, &wanted)).collect();
    Ok(Reply::ok(match world.service {
        Service::JiraCloud => {
            json!({"issues": issues, "nextPageToken": (start + PAGE < found.len()).then(|| (start + PAGE).to_string())})
        }
        _ => json!({"issues": issues, "startAt": start, "total": found.len()}),
    }))
}

fn one_issue(world: &mut World, request: &Request, key: &str, path: &[&str]) -> Reply {
    let (ticket, body, is_cloud) =
        (world.find(key).unwrap().clone(), &request.body, world.service == Service::JiraCloud);
    match (request.method.as_str(), path) {
        ("GET", []) => {
            let mut record = issue(
                world,
                &ticket,
                &request.asks("fields").unwrap().split(',').collect::<Vec<_>>(),
            );
            let mut histories = changelog(&ticket);
            if is_cloud {
                histories.reverse();
                histories.truncate(100);
            }
            record["changelog"] =
                json!(request.asks("expand").map(|_| json!({"histories": histories})));
            Reply::ok(record)
        }
        ("GET", ["changelog"]) if is_cloud => {
            let start = request.asks("startAt").map_or(0, |it| it.parse().unwrap());
            let page: Vec<_> = changelog(&ticket).into_iter().skip(start).take(PAGE).collect();
            Reply::ok(json!({"total": ticket.events.len(), "values": page}))
        }
        ("GET", ["comment"]) => {
            let page = ticket
                .comments
                .iter()
                .skip(request.asks("startAt").map_or(0, |it| it.parse().unwrap()))
                .take(PAGE);
            let has_properties = request.asks("expand").is_some();
            Reply::ok(
                json!({"total": ticket.comments.len(), "comments": Vec::from_iter(page.map(|it| comment(world, it, has_properties)))}),
            )
        }
        ("POST", ["comment"])
            if body["body"].is_string() == is_cloud
                || body.to_string().contains(r#""text":"""#) =>
        {
            refusal(400, "INVALID_INPUT")
        }
        ("POST", ["comment"]) => {
            let note = world.comment(key, BOT, body["body"].clone());
            note.properties = body["properties"].clone();
            Reply::new(201, json!({"id": note.id}))
        }
        // On this Data Center, no edit screen has the field.
        ("GET", ["editmeta"]) => Reply::ok(
            json!({"fields": is_cloud.then(|| json!({POINTS: {"name": "Story point estimate"}}))}),
        ),
        ("PUT", []) => {
            world.change(key).points = body["fields"][POINTS].as_u64().or(ticket.points);
            for change in body["update"]["labels"].as_array().into_iter().flatten() {
                world.change(key).labels.retain(|label| change["remove"] != *label);
                change["add"].as_str().inspect(|label| world.label(key, BOT, label));
            }
            Reply::new(204, "".into())
        }
        ("PUT", ["comment", id]) => {
            world.edit_comment(id, &body["body"]);
            Reply::ok(json!({}))
        }
        ("GET", ["transitions"]) => {
            let offered = STATUSES.iter().enumerate().filter(|(_, it)| it.0 != ticket.status);
            Reply::ok(
                json!({"transitions": Vec::from_iter(offered.map(|(id, it)| json!({"id": id.to_string(), "name": "Move", "to": status(it.0)})))}),
            )
        }
        ("POST", ["transitions"]) => {
            world.change(key).status =
                STATUSES[text(&body["transition"]["id"]).parse::<usize>().unwrap()].0;
            Reply::new(204, "".into())
        }
        _ => refusal(404, "No such resource"),
    }
}

/// Oldest first.
fn changelog(ticket: &Ticket) -> Vec<Value> {
    let entries = ticket.events.iter().map(|it| {
        let field = if it.label.is_some() { "labels" } else { "description" };
        json!({"author": user(it.by), "created": time(it.at), "items": [{"field": field, "fromString": "", "toString": it.label}]})
    });
    entries.collect()
}

/// With only the fields that were asked for.
fn issue(world: &World, ticket: &Ticket, wanted: &[&str]) -> Value {
    let link = |other: &Ticket| json!({"type": {"name": "Blocks"}, "inwardIssue": {"id": (10_000 + other.number).to_string(), "key": other.key(), "fields": {"status": status(other.status)}}});
    let file = |name| json!({"id": name, "filename": name, "author": user(ticket.author), "content": format!("http://{}/secure/attachment/1/{name}", world.host)});
    let mut fields = json!({
        "summary": ticket.title,
        "description": rich(world, &serde_json::from_str(&ticket.body).unwrap_or_else(|_| ticket.body.as_str().into())),
        "status": status(ticket.status),
        "priority": {"id": if ticket.is_urgent { "10002" } else { "3" }},
        "labels": ticket.labels,
        POINTS: ticket.points,
        "components": Vec::from_iter(ticket.has("api").then(|| json!({"name": "Back end"}))),
        "project": {"key": "APP", "name": "The app"},
        "issuetype": {"id": "10001", "subtask": false},
        "creator": user(ticket.author),
        "issuelinks": Vec::from_iter(ticket.blocked_by.iter().map(|it| link(&world.tickets[it - 1]))),
        "attachment": Vec::from_iter(ticket.files.iter().map(file)),
        "updated": time(ticket.updated),
    });
    fields.as_object_mut().unwrap().retain(|name, _| wanted.contains(&name.as_str()));
    json!({"id": (10_000 + ticket.number).to_string(), "key": ticket.key(), "fields": fields})
}

fn comment(world: &World, note: &Note, has_properties: bool) -> Value {
    let is_public = (world.service == Service::JiraCloud).then(|| !note.is_internal());
    json!({"id": note.id, "jsdPublic": is_public, "author": user(note.author), "body": rich(world, &note.body), "created": time(note.at), "properties": has_properties.then_some(&note.properties)})
}

fn rich(world: &World, body: &Value) -> Value {
    let document = json!({"type": "doc", "version": 1, "content": [{"type": "paragraph", "content": [{"type": "text", "text": body}]}]});
    if world.service == Service::JiraCloud && body.is_string() { document } else { body.clone() }
}

/// Everyone goes by one display name, which must count for nothing.
fn user(login: &str) -> Value {
    json!({"accountType": if login == "guest" { "customer" } else { "atlassian" }, "accountId": format!("id-{login}"), "emailAddress": format!("{login}@example.com"), "displayName": "member@example.com"})
}

fn status(name: &str) -> Value {
    json!({"name": name, "statusCategory": {"key": STATUSES.iter().find(|it| it.0 == name).unwrap().1}})
}

fn time(at: DateTime<Utc>) -> String {
    at.format("%Y-%m-%dT%H:%M:%S%.3f%z").to_string()
}
