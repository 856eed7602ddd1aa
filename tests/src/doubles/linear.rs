//! Linear's GraphQL API. It goes by the name of each operation.

use serde_json::{Value, json};

use super::{
    Reply, Request, TOKEN, in_seconds, text,
    world::{BOT, FIRST_MINUTES, STATUSES, Ticket, World},
};

const PAGE: usize = 50;

pub(super) fn limit(seconds: i64) -> Reply {
    let reset = (in_seconds(seconds) * 1000).to_string();
    let headers =
        vec![("x-ratelimit-requests-remaining", "0".into()), ("x-ratelimit-requests-reset", reset)];
    Reply { headers, ..refusal(400, "Rate limit exceeded", "RATELIMITED") }
}

fn refusal(status: u16, message: &str, code: &str) -> Reply {
    Reply::new(status, json!({"errors": [{"message": message, "extensions": {"code": code}}]}))
}

pub(super) fn serve(world: &mut World, request: &Request) -> Reply {
    if request.header("authorization") != TOKEN {
        return refusal(400, "Authentication required, not authenticated", "AUTHENTICATION_ERROR");
    }
    match data(world, request) {
        Ok(data) => Reply::ok(json!({"data": data})),
        Err(why) => refusal(200, &why, "INPUT_ERROR"),
    }
}

fn data(world: &mut World, request: &Request) -> Result<Value, String> {
    let variables = &request.body["variables"];
    let page = |nodes: Vec<Value>| {
        let start: usize = text(&variables["after"]).parse().unwrap_or(0);
        let info = json!({"hasNextPage": start + PAGE < nodes.len(), "endCursor": (start + PAGE).to_string()});
        json!({"nodes": Vec::from_iter(nodes.into_iter().skip(start).take(PAGE)), "pageInfo": info})
    };
    let ticket = world.find(text(&variables["id"])).cloned().ok_or("Entity not found: Issue");
    let states = json!({"nodes": Vec::from_iter(STATUSES.iter().zip(0..).map(|(it, place)| json!({"id": format!("state-{place}"), "name": it.0, "type": it.2, "position": place})))});
    Ok(match text(&request.body["query"]).split([' ', '(']).nth(1).unwrap() {
        "Viewer" => json!({"viewer": user(BOT)}),
        "Labels" => {
            json!({"issueLabels": page(world.labels.iter().map(|name| json!({"name": name})).collect())})
        }
        "Teams" => json!({"teams": page(vec![json!({"id": "team-1", "key": "APP"})])}),
        "AllStates" => {
            let all = STATUSES.iter().map(|it| json!({"name": it.0, "team": {"key": "APP"}}));
            json!({"workflowStates": page(all.collect())})
        }
        "NewLabel" => {
            world.labels.push(text(&variables["input"]["name"]).into());
            json!({"issueLabelCreate": {"success": true}})
        }
        "LabelsOf" => json!({"issue": {"labels": page(labels(&ticket?))}}),
        "RelationsOf" => json!({"issue": {"inverseRelations": page(relations(world, &ticket?))}}),
        "Issues" => {
            matches(&Ticket::default(), &variables["filter"])?;
            let found = world
                .tickets
                .iter()
                .rev()
                .filter(|it| matches(it, &variables["filter"]) == Ok(true));
            json!({"issues": page(found.map(|it| issue(world, it)).collect())})
        }
        "Comments" => {
            let notes = ticket?.comments.into_iter().rev().map(|it| json!({"id": it.id, "body": it.body, "createdAt": it.at, "user": user(it.author)}));
            json!({"issue": {"comments": page(notes.collect())}})
        }
        "History" => {
            let Ticket { events, created, .. } = ticket?;
            let entries = events.into_iter().filter(|it| it.at >= created + FIRST_MINUTES).map(|it| {
                json!({"createdAt": it.at, "updatedAt": it.at, "actor": user(it.by), "updatedDescription": it.label.is_none(), "addedLabels": it.label.map(|name| [json!({"name": name})])})
            });
            json!({"issue": {"history": page(entries.collect())}})
        }
        "Description" => {
            let signature = if request.header("public-file-urls-expire-in").is_empty() {
                ")"
            } else {
                "?signature=abc)"
            };
            json!({"issue": {"description": ticket?.body.replace(')', signature)}})
        }
        "States" => {
            json!({"issue": {"id": variables["id"], "estimate": ticket.clone()?.points, "state": state(&ticket?), "team": {"id": "team-1", "states": states}}})
        }
        "File" => {
            let made = world.file(&variables["input"]["title"], &variables["input"]["description"]);
            world.change(&made.key()).id = text(&variables["input"]["id"]).into();
            json!({"issueCreate": {"issue": issue(world, &made)}})
        }
        "Relate" => json!({"issueRelationCreate": {"success": true}}),
        "Edit" => {
            world.edit_comment(text(&variables["id"]), &variables["input"]["body"]);
            json!({"commentUpdate": {"success": true}})
        }
        "Move" if let Some(points) = variables["input"]["estimate"].as_u64() => {
            world.change(&ticket?.key()).points = Some(points);
            json!({"issueUpdate": {"success": true}})
        }
        "Move" => {
            world.change(&ticket?.key()).status = STATUSES
                [text(&variables["input"]["stateId"])["state-".len()..].parse::<usize>().unwrap()]
            .0;
            json!({"issueUpdate": {"success": true}})
        }
        "Comment" => {
            let (input, id) = (&variables["input"], text(&variables["input"]["id"]));
            if id.len() != 36 || !id[14..].starts_with('4') {
                return Err("id must be a UUID".into());
            }
            world.comment(text(&input["issueId"]), BOT, input["body"].clone()).id = id.into();
            json!({"commentCreate": {"comment": {"id": id}}})
        }
        other => return Err(format!("Unknown operation {other}")),
    })
}

fn matches(ticket: &Ticket, filter: &Value) -> Result<bool, String> {
    filter.as_object().unwrap().iter().try_fold(true, |all, (field, it)| {
        Ok(all
            & match field.as_str() {
                "and" => it.as_array().unwrap().iter().try_fold(true, |all, inner| {
                    matches(ticket, inner).map(|holds| all && holds)
                })?,
                "labels" => ticket.has(&text(&it["some"]["name"]["eqIgnoreCase"]).to_lowercase()),
                "team" => text(&it["key"]["eqIgnoreCase"]).eq_ignore_ascii_case("APP"),
                "id" => it["eq"] == ticket.id,
                "number" => it["eq"] == ticket.number,
                "state" => !ticket.is_closed(),
                _ => {
                    return Err(format!(
                        "Field \"{field}\" is not defined by type \"IssueFilter\"."
                    ));
                }
            })
    })
}

fn issue(world: &World, ticket: &Ticket) -> Value {
    let first = |count: usize, all: Vec<Value>| json!({"pageInfo": {"hasNextPage": all.len() > count}, "nodes": all[..count.min(all.len())]});
    json!({
        "identifier": ticket.key(),
        "title": ticket.title,
        "description": ticket.body,
        "url": format!("http://{}/acme/issue/{}", world.host, ticket.key()),
        "priority": if ticket.is_urgent { 2 } else { 0 },
        "createdAt": ticket.created,
        "updatedAt": ticket.updated,
        "creator": user(ticket.author),
        "state": state(ticket),
        "team": {"key": "APP", "name": "The app"},
        "labels": first(20, labels(ticket)),
        "inverseRelations": first(15, relations(world, ticket)),
        "comments": {"nodes": Vec::from_iter(ticket.comments.last().map(|it| json!({"id": it.id})))},
    })
}

fn labels(ticket: &Ticket) -> Vec<Value> {
    ticket.labels.iter().map(|name| json!({"name": name})).collect()
}

fn relations(world: &World, ticket: &Ticket) -> Vec<Value> {
    let blockers = ticket.blocked_by.iter().map(|number| &world.tickets[number - 1]);
    blockers
        .map(|it| json!({"type": "blocks", "issue": {"identifier": it.key(), "state": state(it)}}))
        .collect()
}

fn state(ticket: &Ticket) -> Value {
    json!({"name": ticket.status, "type": STATUSES.iter().find(|it| it.0 == ticket.status).unwrap().2})
}

fn user(login: &str) -> Value {
    json!({"id": format!("id-{login}"), "name": login, "guest": login == "guest", "app": false, "email": format!("{login}@example.com")})
}
