//! Which of a channel's unsent alerts go now, and which of them go as one message.

use std::mem;

use crate::{
    alert::{Alert, AlertId, AlertKind, PostedAlert},
    config::AlertChannelSettings,
    text::{clip, counted},
};

const MAX_LINES: usize = 20;
const MAX_LINE_BODY_CHARS: usize = 200;

/// How the night stands.
#[derive(Debug, Clone, Copy, Default)]
pub struct NightState {
    /// Whether a working window is open, or its summary is still owed.
    pub is_under_way: bool,
    /// Whether nothing can run anywhere until a person acts.
    pub is_all_work_stopped: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Message {
    /// The alerts that it stands for.
    pub covers: Vec<AlertId>,
    /// It has the id of the first alert in it, which stays the same if it is sent again.
    pub content: PostedAlert,
}

/// The messages that are due, in order. `unsent` are oldest first, and have every summary among
/// them, since a summary releases what has waited even for a channel that does not want it.
pub fn messages(
    channel: &AlertChannelSettings,
    unsent: Vec<PostedAlert>,
    night: NightState,
) -> Vec<Message> {
    let is_wanted = |it: &PostedAlert| channel.wants(it.alert.kind);
    if channel.kind.is_for_programs() && !channel.waits_for_summary() {
        return unsent.into_iter().filter(is_wanted).filter_map(|it| joined(vec![it])).collect();
    }
    let mut groups = Vec::new();
    let mut waiting = Vec::new();
    let mut at_once = Vec::new();
    for posted in unsent {
        match posted.alert.kind {
            AlertKind::Summary => {
                let summary = Some(posted).filter(is_wanted);
                groups.push(summary.into_iter().chain(mem::take(&mut waiting)).collect());
            }
            _ if !is_wanted(&posted) => {}
            AlertKind::Evening => groups.push(vec![posted]),
            _ if channel.waits_for_summary() && may_wait(&posted, night) => waiting.push(posted),
            _ => at_once.push(posted),
        }
    }
    // The hours have been changed, so no summary is coming.
    if !night.is_under_way {
        at_once.splice(..0, waiting);
    }
    groups.push(at_once);
    groups.into_iter().filter_map(joined).collect()
}

fn may_wait(PostedAlert { alert, is_in_night, .. }: &PostedAlert, night: NightState) -> bool {
    let tells_of_a_stop = alert.run.is_none()
        && matches!(alert.kind, AlertKind::Hold | AlertKind::Token | AlertKind::Keychain);
    *is_in_night && !(tells_of_a_stop && night.is_all_work_stopped)
}

/// One message for `group`, with a line for each alert. A summary is its heading.
fn joined(group: Vec<PostedAlert>) -> Option<Message> {
    let covers = group.iter().map(|it| it.id).collect();
    let (first, others) = group.split_first()?;
    if others.is_empty() {
        return Some(Message { covers, content: first.clone() });
    }
    let (title, lead, listed) = match &first.alert {
        Alert { kind: AlertKind::Summary, title, body, .. } => (title.clone(), Some(body), others),
        _ => (format!("{} need you", counted(group.len(), "thing")), None, &group[..]),
    };
    let line = |PostedAlert { alert, .. }: &PostedAlert| {
        format!("• {} — {}", alert.title, clip(&alert.body, MAX_LINE_BODY_CHARS))
    };
    let more =
        (listed.len() > MAX_LINES).then(|| format!("And {} more.", listed.len() - MAX_LINES));
    let lines = lead.cloned().into_iter().chain(listed.iter().take(MAX_LINES).map(line));
    let body = Vec::from_iter(lines.chain(more)).join("\n");
    let alert = Alert { body, ..first.alert.kind.saying(&title, "") };
    let content = PostedAlert { alert, ticket: None, url: None, ..first.clone() };
    Some(Message { covers, content })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Timestamp, config::Config, ids::RunId};
    use AlertKind::*;

    const NIGHT: NightState = NightState { is_under_way: true, is_all_work_stopped: false };
    const STOPPED: NightState = NightState { is_all_work_stopped: true, ..NIGHT };
    const DAY: NightState = NightState { is_under_way: false, is_all_work_stopped: false };

    /// Each of `unsent` is a kind, and whether it arose in the night. They are numbered from 1.
    fn due(keys: &str, unsent: &[(AlertKind, bool)], night: NightState) -> Vec<Message> {
        let config = Config::parse(&format!("[[alerts]]\n{keys}")).unwrap();
        let posted = unsent.iter().zip(1..).map(|(&(kind, is_in_night), id)| PostedAlert {
            id: AlertId(id),
            alert: Alert {
                run: (kind == Failure).then_some(RunId(id)),
                ..kind.saying(&format!("title {id}"), &format!("body {id}"))
            },
            at: Timestamp::default(),
            is_in_night,
            ticket: None,
            url: None,
        });
        messages(&config.alerts[0], posted.collect(), night)
    }

    #[test]
    fn the_night_waits_for_its_summary_unless_all_work_has_stopped() {
        let ntfy = "kind = 'ntfy'";
        let night = [(Failure, true), (Hold, true)];
        let morning = [(Evening, false), (Failure, true), (Question, true), (Summary, true)];
        for (keys, unsent, stand, expected) in [
            (ntfy, &night[..], NIGHT, &[][..]),
            (ntfy, &night, STOPPED, &[&[2][..]]),
            (ntfy, &night, DAY, &[&[1, 2]]),
            (ntfy, &[(Failure, false)], NIGHT, &[&[1]]),
            (ntfy, &morning, DAY, &[&[1], &[4, 2, 3]]),
            (ntfy, &[(Failure, true), (Summary, true), (Failure, true)], NIGHT, &[&[2, 1]]),
            ("kind = 'slack'\nevents = ['question']", &morning, NIGHT, &[&[3]]),
            ("kind = 'discord'\nat_once = true", &night, NIGHT, &[&[1, 2]]),
            ("kind = 'webhook'", &night, NIGHT, &[&[1], &[2]]),
            ("kind = 'webhook'\nevents = 'Summary'", &morning, DAY, &[&[4]]),
            ("kind = 'webhook'\nat_once = false", &night, NIGHT, &[]),
        ] {
            let ids = |it: Message| Vec::from_iter(it.covers.iter().map(|id| id.0));
            let due = Vec::from_iter(due(keys, unsent, stand).into_iter().map(ids));
            assert_eq!(due, expected, "{keys}: {unsent:?} {stand:?}");
        }
    }

    #[test]
    fn a_summary_lists_what_has_waited_up_to_a_limit() {
        let unsent = [&[(Failure, true); 22][..], &[(Summary, true)]].concat();
        let Alert { kind, title, body, .. } =
            due("kind = 'ntfy'", &unsent, DAY).remove(0).content.alert;
        assert_eq!((kind, title.as_str()), (Summary, "title 23"));
        assert!(body.starts_with("body 23\n• title 1 — body 1\n"), "{body}");
        assert!(body.ends_with("• title 20 — body 20\nAnd 2 more."), "{body}");
    }
}
