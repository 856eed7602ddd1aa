//! Alerts through Slack, Discord and a webhook: what is sent when, and what survives.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Chat, ChatKind, ChatTrouble},
    json,
    simulation::Simulation,
    wait_until,
};

use crate::helpers::alert_channel;

const RUDE_TITLE: &str = "Tell <!channel>, <@U1> & @everyone [this](http://x.invalid) für *all*";

/// Slack, Discord and a webhook.
fn with_channels() -> ([Chat; 3], Workspace) {
    let chats = [ChatKind::Slack, ChatKind::Discord, ChatKind::Webhook].map(Chat::start);
    let mut workspace = Workspace::local();
    let kinds = ["slack", "discord", "webhook"].iter().zip(&chats);
    let channels: Vec<_> =
        kinds.map(|(kind, chat)| alert_channel(&mut workspace, kind, &chat.address)).collect();
    workspace.configure(json!({"alerts": channels}));
    chats[2].room().secret = workspace.nightjar(&["alerts", "secret"]).ok();
    (chats, workspace)
}

fn wait_for_messages(chat: &Chat, count: usize) -> Vec<String> {
    wait_until("the messages", || chat.texts().len() >= count);
    assert_eq!(chat.texts().len(), count, "{:#?}", chat.texts());
    chat.texts()
}

#[test]
fn with_no_hours_a_failure_is_sent_at_once_as_text_that_pings_nobody() {
    let (chats, workspace) = with_channels();
    workspace.repo.task("job", &format!("# {RUDE_TITLE}"));
    workspace.agent("exit 3");
    let log = workspace.work_once() + &workspace.work_once();

    let [slack, discord, _] = chats.each_ref().map(|chat| wait_for_messages(chat, 1).remove(0));
    assert_has!(slack, "&lt;!channel&gt;, &lt;@U1&gt; &amp; @everyone", "für", "exit code 3");
    assert_has!(discord, r"\@everyone \[this\]", r"\*all\*");
    assert!(chats.iter().all(|chat| chat.room().pings == 0));
    let event = chats[2].room().messages[0].clone();
    assert_eq!([&event["event"], &event["repo"], &event["taskKey"]], ["failure", "app", "job"]);
    assert_has!(event["title"], RUDE_TITLE);
    assert!(!log.contains(Chat::TOKEN) && workspace.files_holding(Chat::TOKEN).is_empty());
}

#[test]
fn what_arises_at_night_waits_for_one_summary_but_a_webhook_hears_at_once() {
    let ([slack, discord, webhook], mut workspace) = with_channels();
    workspace.configure(json!({"worker": {"schedule": {"active": ["22:00-06:00"]}}}));
    for slug in ["bad", "good"] {
        workspace.repo.task(slug, "# Job");
    }
    workspace.agent(r#"touch work; [ "$NIGHTJAR_TASK" = good ]"#);
    let worker = Simulation::start(&workspace, "2027-01-04 22:30");
    wait_for_messages(&webhook, 1);
    worker.finish_work();
    drop(worker);
    assert!(slack.texts().is_empty() && discord.texts().is_empty());

    let _worker = Simulation::start(&workspace, "2027-01-05 06:01");
    for chat in [&slack, &discord] {
        let summary = wait_for_messages(chat, 1).remove(0);
        assert_has!(
            summary,
            "Working hours are over",
            "1 to look at closely · 1 failed",
            "bad failed"
        );
    }
    assert_has!(wait_for_messages(&webhook, 2)[1], "Working hours are over");
}

#[test]
fn what_stops_all_work_does_not_wait() {
    let ([slack, ..], mut workspace) = with_channels();
    let worker =
        json!({"schedule": {"active": ["22:00-06:00"]}, "min_free_disk_mb": 2_000_000_000});
    workspace.configure(json!({"worker": worker}));
    workspace.repo.task("job", "# Job");
    let _worker = Simulation::start(&workspace, "2027-01-04 22:30");
    assert_has!(wait_for_messages(&slack, 1)[0], "disk");
}

#[test]
fn an_alert_outlasts_a_limit_an_outage_and_a_lost_answer() {
    let (chats, workspace) = with_channels();
    let troubles = [ChatTrouble::Limit, ChatTrouble::Outage, ChatTrouble::LostAnswer];
    chats.iter().zip(troubles).for_each(|(chat, it)| chat.room().trouble = Some(it));
    workspace.repo.task("job", "# Job");
    workspace.agent("exit 3");
    let log = workspace.work_once();
    assert_has!(log, "Alerts do not reach discord");
    assert!(!log.contains(Chat::TOKEN));
    assert_has!(workspace.nightjar(&["alerts"]).ok(), "503");

    chats[1].room().trouble = None;
    workspace.work_once();
    workspace.work_once();
    for chat in &chats {
        assert_eq!((chat.texts().len(), chat.room().refusals), (1, 1));
    }
    assert!(!workspace.nightjar(&["alerts"]).ok().contains("503"));
}

#[test]
fn a_channel_is_added_tested_narrowed_and_removed_from_the_terminal() {
    let (slack, mut workspace) = (Chat::start(ChatKind::Slack), Workspace::local());
    workspace.set_variable("TEAM_URL", format!(" {}\r\n", slack.address));
    workspace.nightjar(&["alerts", "add", "Slack", "--name", "team", "--url-env", "TEAM_URL"]).ok();
    workspace.nightjar(&["alerts", "test"]).ok();
    assert_has!(slack.texts()[0], "A test from Nightjar");

    workspace.nightjar(&["alerts", "set", "team", "--events", "question,summary"]).ok();
    workspace.repo.task("job", "# Job");
    workspace.agent("exit 3");
    workspace.work_once();
    assert_eq!(slack.texts().len(), 1);

    slack.room().trouble = Some(ChatTrouble::Revoked);
    let refusal = workspace.nightjar(&["alerts", "test", "team"]).fails();
    assert_has!(refusal, "revoked");
    let listing = workspace.nightjar(&["alerts", "--json"]).ok();
    assert_has!(listing, "revoked");
    assert!(!(refusal + &listing + &workspace.settings_text()).contains(Chat::TOKEN));

    workspace.nightjar(&["alerts", "remove", "team"]).ok();
    assert_eq!(workspace.nightjar(&["alerts", "--json"]).json(), json!({"channels": []}));
    assert_has!(
        workspace.nightjar_reading("hooks.slack.com", &["alerts", "add", "slack"]).fails(),
        "https://"
    );
}
