//! Conventions, ranking, maintenance and the verbs.
#![cfg(test)]

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    backlog::{
        Backend, Backlog, Conventions, File, NewTask, Owner, Request, Roadmap, Task, TaskPath,
        TaskStage, scaffold,
    },
    branch::BranchName,
    ids::TicketKey,
    queue::Bucket,
    ticket::Ticket,
};
use proptest::{prelude::*, test_runner::RngSeed};

const ROADMAP: &str = "# Roadmap\n## Current focus:\nShip *sync*, not sync-later. <!-- themes -->\n\
    ## Priorities\n1. **search** — why\n   - themes is a detail\n2. `export`: next, after themes\n3. [sync](x)\n\
    ## Non-Goals\n- __Themes__, for now\n";

fn now() -> Timestamp {
    "2027-03-01T00:00:00Z".parse().unwrap()
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Each file is its path below `backlog/`, its front matter, its log, and its age in days.
fn backlog(conventions: &str, roadmap: &str, files: &[(&str, &str, &str, i64)]) -> Backlog {
    let mut backlog =
        Backlog::new(Conventions::parse(conventions).unwrap(), Roadmap::parse(roadmap));
    for (path, keys, log, age) in files {
        let task = Some(Task::parse(
            format!(
                "---\n{keys}\n---\n# Title of {}\n\n---\n{log}",
                &path[path.find('/').unwrap() + 1..]
            )
            .into(),
        ));
        backlog.add_file(File {
            path: TaskPath::parse(&format!("backlog/{path}.md")).unwrap(),
            task,
            committed_at: Some(now() - TimeDelta::days(*age)),
        });
    }
    backlog
}

fn ready(backlog: &Backlog) -> Vec<Ticket> {
    backlog.queue(&"app".to_owned().try_into().unwrap(), now()).ready
}

fn order(backlog: &Backlog) -> String {
    ready(backlog).iter().map(|it| it.key.as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn conventions_read_the_same_however_they_are_saved() {
    let clean = "# x\n`github-issues`\n## Backend\n\n`maildir-shared` keeps `doing/`\n## Pipeline\n\n`inbox → todo → doing → review → done`\n## Defaults\n- `priority: 5` (why)\n- `timeout: 2d`\n";
    let expected = Conventions::parse(clean).unwrap();
    assert_eq!(
        (expected.backend, expected.priority, expected.timeout.to_string()),
        (Backend::Shared, 5, "2d".into())
    );
    assert_eq!(
        expected.pipeline.iter().map(TaskStage::folder).collect::<Vec<_>>(),
        ["inbox", "todo", "doing", "review", "done"]
    );
    for text in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace(
            "## Backend\n\n`maildir-shared` keeps `doing/`",
            "##  BACKEND: Maildir-Shared",
        ),
        clean.replace('→', "->").replace("## Pipeline\n", "## Pipeline\nThe stages are:"),
    ] {
        assert_eq!(Conventions::parse(&text).unwrap(), expected, "{text}");
    }
    assert_eq!(Conventions::parse(&scaffold(Backend::Git)[0].1), Conventions::parse(""));
    assert!(
        Conventions::parse("## Backend\n`jira`")
            .unwrap_err()
            .to_string()
            .contains("keeps no task files")
    );
}

#[test]
fn the_roadmap_sets_the_tiers_and_each_place_has_its_reason() {
    let files = [
        ("todo/a", "arc: themes\npriority: 1", "", 0),
        ("todo/b", "priority: 2", "", 0),
        ("todo/c", "arc: later\npriority: 1", "", 0),
        ("todo/d", "arc: Export\npriority: 1", "", 0),
        ("todo/e", "arc: search", "", 0),
        ("todo/f", "arc: sync", "", 0),
    ];
    for roadmap in [ROADMAP.to_owned(), format!("\u{feff}{}", ROADMAP.replace('\n', "\r\n"))] {
        let backlog = backlog("", &roadmap, &files);
        assert_eq!(order(&backlog), "f e d c b a");
        assert_eq!(
            ready(&backlog).into_iter().filter_map(|it| it.reason).collect::<Vec<_>>(),
            [
                "sync is in Current Focus; no priority",
                "search is number 1 of the Priorities; no priority",
                "Export is number 2 of the Priorities; priority 1",
                "later is not in the roadmap; priority 1",
                "no arc; priority 2",
                "themes is under Non-goals; priority 1"
            ]
        );
    }
}

#[test]
fn thirty_days_cost_one_point_and_then_come_freshness_time_out_and_slug() {
    let two = |age| {
        order(&backlog(
            "",
            "",
            &[("todo/old", "priority: 1", "", age), ("todo/new", "priority: 2", "", 0)],
        ))
    };
    assert_eq!([two(29), two(30)], ["old new", "new old"]);
    let other_tier = [
        ("todo/a", "priority: 1", "", 40),
        ("todo/b", "priority: 2", "", 39),
        ("todo/c", "arc: sync", "", 0),
    ];
    assert_eq!(order(&backlog("", ROADMAP, &other_tier)), "c a b");
    let ties = [
        ("todo/a", "", "", 2),
        ("todo/b", "timeout: 3 years", "", 1),
        ("todo/c", "", "", 1),
        ("todo/d", "timeout: 6H", "", 1),
    ];
    assert_eq!(order(&backlog("", "", &ties)), "d b c a");
    assert_eq!(
        order(&backlog(
            "## Defaults\n- `priority: 1`",
            "",
            &[("todo/a", "priority: 2", "", 0), ("todo/b", "", "", 0)]
        )),
        "b a"
    );
}

#[test]
fn each_fault_lands_in_its_bucket_and_only_two_mend_themselves() {
    let claim = "- 2027-02-28T00:00:00Z advanced to=doing claimer=me@elm branch=b\n";
    let moved = format!("{claim}- 2027-02-28T01:00:00Z advanced to=done\n");
    let busy = format!("{claim}- 2027-02-28T23:59:00Z progress | claimer=x advanced to=done\n");
    let files = [
        ("doing/finished", "", &*moved, 0),
        ("doing/own-limit", "timeout: 6h", &*busy, 0),
        ("doing/usual-limit", "", &*claim.replace("02-28", "02-21"), 0),
        ("doing/fresh", "", claim, 0),
        ("doing/unclaimed", "timeout: 1s", "", 0),
        ("todo/lost", "dependencies: [nowhere, fresh]", "", 0),
        ("todo/x", "dependencies: y", "", 0),
        ("todo/y", "dependencies: x", "", 0),
        ("todo/z", "dependencies: x", "", 0),
        ("notes/other", "dependencies: nowhere", "", 0),
    ];
    let findings = backlog("", "", &files).findings(now());
    assert_eq!(
        findings
            .iter()
            .map(|it| (it.bucket, it.key.as_str(), it.fix.is_some()))
            .collect::<Vec<_>>(),
        [
            (Bucket::AdvancedButNotMoved, "finished", true),
            (Bucket::TimedOut, "own-limit", true),
            (Bucket::TimedOut, "usual-limit", false),
            (Bucket::UnresolvableDeps, "lost", false),
            (Bucket::Cycles, "x", false)
        ]
    );
    let [settle, fail] = [0, 1].map(|place| findings[place].fix.clone().unwrap());
    assert_eq!(
        (settle.outcome(now()), settle.to.as_str()),
        (settle.task.clone(), "backlog/done/finished.md")
    );
    assert!(
        fail.outcome(now())
            .text()
            .ends_with("Z failed | timeout: budget=6h, claimed=2027-02-28T00:00:00Z\n")
    );
    assert_eq!(fail.verb.commit_subject(&fail.to.key), "fail(own-limit) timeout");
    assert!(findings[4].detail.starts_with("x → y → x."));
}

#[test]
fn a_long_chain_of_dependencies_is_no_trouble() {
    let files: Vec<_> = (0..20_000)
        .map(|n| (format!("todo/t{n}"), format!("dependencies: t{}", (n + 1) % 20_000)))
        .collect();
    let files: Vec<_> = files.iter().map(|(path, keys)| (&**path, &**keys, "", 0)).collect();
    assert_eq!(backlog("", "", &files).findings(now()).len(), 1);
}

#[test]
fn drift_is_whole_mentions_in_the_roadmap_and_the_same_arc() {
    let files = [
        ("todo/cache-plan", "arc: sync", "", 0),
        ("todo/sibling", "arc: Sync\ndependencies: cache-plan", "Once `cache-plan` is in.", 0),
        ("todo/stranger", "arc: other", "cache-plan", 0),
    ];
    let backlog = backlog("", "", &files);
    let key = TicketKey::new("cache-plan");
    let drift = backlog.drift(
        &key,
        backlog.get("cache-plan").unwrap().base_task().unwrap(),
        "cache-warming\n1. **cache** is next",
    );
    assert_eq!(
        drift,
        [
            "backlog/ROADMAP.md:2: 1. **cache** is next",
            "backlog/todo/sibling.md:8: Once `cache-plan` is in."
        ]
    );
}

fn any_text() -> impl Strategy<Value = String> {
    let front = prop::sample::select(
        &["", "---\n---\n", "---\npriority: '3' # why\nodd key: [é, {a: b}]\ntimeout: 1h\n---\n"][..],
    );
    let lines = prop::collection::vec(
        prop_oneof![Just("---".to_owned()), Just("key: value".to_owned()), "\\PC{0,12}"],
        0..6,
    );
    (any::<bool>(), front, lines, any::<bool>()).prop_map(|(has_bom, front, lines, is_crlf)| {
        let text = format!(
            "{}{front}# Title\n{}",
            if has_bom { "\u{feff}" } else { "" },
            lines.join("\n")
        );
        if is_crlf { text.replace('\n', "\r\n") } else { text }
    })
}

fn any_request() -> impl Strategy<Value = Request> {
    let words = || "(\\PC|\n){0,8}";
    prop_oneof![
        Just(Request::Take),
        Just(Request::Advance { pull_request: None }),
        Just(Request::Rescue),
        words().prop_map(Request::Progress),
        words().prop_map(Request::Cancel),
        words().prop_map(Request::Fail),
        words().prop_map(Request::Retry),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn parse_then_write_changes_nothing(text in any_text()) {
        let task = Task::parse(text.clone().into()).unwrap();
        prop_assert_eq!(task.text(), text);
    }

    #[test]
    fn a_new_task_reads_back_as_it_was_written(title in "[a-z]\\PC{0,20}[a-z]", arc in "[^\\s\\pC]{1,9}", needs in "[^\\s\\pC]{1,9}") {
        let new = NewTask { title, arc: Some(arc.clone()), dependencies: vec![needs.clone()], ..NewTask::default() };
        let draft = new.draft(&new.title, TaskStage::Todo, |_| true).unwrap();
        let task = Task::parse(draft.text.into()).unwrap();
        prop_assert_eq!((task.arc(), task.dependencies()), (Some(&*arc), &[needs][..]));
        prop_assert_eq!(TaskPath::parse(draft.path.as_str()), Some(draft.path));
    }

    #[test]
    fn ranking_is_a_total_order(tasks in prop::collection::vec((0..5usize, 0..3i64, 1..3u8, 0..70i64), 1..12), turn in 0..12usize) {
        let arcs = ["sync", "search", "export", "other", "themes"];
        let files: Vec<_> = tasks.iter().enumerate().map(|(n, (arc, priority, days, age))| (format!("todo/t{n}"), format!("arc: {}\npriority: {priority}\ntimeout: {days}d", arcs[*arc]), *age)).collect();
        let mut files: Vec<_> = files.iter().map(|(path, keys, age)| (&**path, &**keys, "", *age)).collect();
        let ranked = ready(&backlog("", ROADMAP, &files));
        files.rotate_left(turn % tasks.len());
        files.reverse();
        prop_assert_eq!(&ready(&backlog("", ROADMAP, &files)), &ranked);

        let key = |ticket: &Ticket| {
            let (arc, priority, days, age) = tasks[ticket.key.as_str()[1..].parse::<usize>().unwrap()];
            let freshest = tasks.iter().filter(|it| it.0 == arc).map(|it| it.3).min().unwrap();
            (arc, priority + i64::from(age - freshest >= 30), age, days, ticket.key.clone())
        };
        prop_assert_eq!(ranked.len(), tasks.len());
        prop_assert!(ranked.windows(2).all(|pair| key(&pair[0]) < key(&pair[1])));
    }

    #[test]
    fn no_sequence_of_verbs_loses_a_task(text in any_text(), steps in prop::collection::vec((any_request(), 0..2usize, 0..300i64), 0..25)) {
        let conventions = Conventions::parse("## Pipeline\ninbox → todo → doing → review → done").unwrap();
        let mut path = TaskPath::parse("backlog/inbox/é t.md").unwrap();
        let mut task = Task::parse(text.clone().into()).unwrap();
        let mut clock = now();
        let mut applied = 0;
        for (request, person, hours) in steps {
            clock += TimeDelta::hours(hours);
            let mut backlog = Backlog::new(conventions.clone(), Roadmap::default());
            backlog.add_file(File { path: path.clone(), task: Some(Task::parse(task.text().into())), committed_at: Some(clock) });
            let owner = Owner { claimer: format!("person{person}@host"), branch: BranchName::existing(format!("branch{person}")) };
            if let Ok(change) = backlog.plan("É T", &request, &owner, clock) {
                prop_assert_ne!(&path.stage, &TaskStage::Done);
                let next = change.outcome(clock);
                prop_assert!(next.text().starts_with(task.text()) && conventions.knows(&change.to.stage));
                path = TaskPath::parse(change.to.as_str()).unwrap();
                task = next;
                applied += 1;
            }
        }
        prop_assert_eq!((path.key.as_str(), task.entries().count()), ("é t", applied));
        prop_assert!(task.text().starts_with(&text));
    }
}

#[test]
fn a_backend_without_task_files_is_refused_in_any_wording() {
    for text in ["## Backend: GitHub Issues", "## Backend\nWe use github-issues for this."] {
        assert!(Conventions::parse(text).is_err(), "{text}");
    }
}

#[test]
fn an_example_in_a_code_block_is_no_entry_and_an_open_block_hides_none() {
    let count = |text: &str| {
        let text = text.replace('*', "- 2020-01-04T09:00:00Z advanced to=done");
        Task::parse(text.into()).unwrap().entries().count()
    };
    assert_eq!([count("# A\n```\n*\n```\nProse"), count("# A\n```\ncode\n---\n*")], [0, 1]);
}

#[test]
fn front_matter_may_have_tabs_and_unquoted_colons() {
    let text = "---\ntopic: Fix: the thing\ndependencies:\n\told: needs: its table\n---\n# A";
    assert_eq!(Task::parse(text.into()).unwrap().dependencies(), ["old"]);
}

fn with_texts(files: &[(&str, &str)]) -> Backlog {
    let mut backlog = backlog("", "", &[]);
    for (path, text) in files {
        let path = format!("backlog/{path}.md");
        let text = text.as_bytes().to_vec();
        let file = match TaskPath::parse(&path) {
            Some(path) => {
                Some(File { path, task: Some(Task::parse(text)), committed_at: Some(now()) })
            }
            None => File::loose(&path, text),
        };
        file.into_iter().for_each(|file| backlog.add_file(file));
    }
    backlog
}

#[test]
fn a_line_of_the_description_makes_a_task_wait_for_another() {
    let backlog = with_texts(&[
        ("done/old", "# Old"),
        ("todo/a", "# A\n\nDepends on old\nRequires Redis"),
        ("todo/b", "# B\n\nBlocked by: `a`"),
        ("todo/c", "# C\n\nDepends on [the next](../todo/d.md)"),
        ("todo/d", "# D\n\nDepends on c"),
    ]);
    assert_eq!(order(&backlog), "a");
    assert_eq!(backlog.findings(now())[0].detail, "c → d → c. Drop one of these dependencies");
}

#[test]
fn a_loose_file_belongs_in_the_folder_of_its_status() {
    let backlog = with_texts(&[
        ("a", "---\nstatus: pending\n---\n# A"),
        ("b", "\u{feff}---\r\nStatus: \"Done\" # at last\r\n---\r\n# B"),
        ("c", "---\nstatus: in-progress\n---\n# C"),
        ("d", "---\nstatus: pending\npriority: high\n---\n# D"),
        ("e", "---\nstatus: pending\n---\n# E"),
        ("done/e", "# E"),
        ("notes", "# Notes\n\nstatus: none"),
        ("ROADMAP", "---\nstatus: draft\n---\n# Roadmap"),
    ]);
    let findings = backlog.findings(now());
    let moves = findings.iter().filter(|it| it.bucket == Bucket::Misplaced);
    let moves: Vec<_> = moves
        .map(|it| (it.key.as_str(), it.fix.as_ref().map(|fix| fix.to.stage.folder())))
        .collect();
    assert_eq!(
        moves,
        [("a", Some("todo")), ("b", Some("done")), ("c", Some("inbox")), ("d", None), ("e", None)]
    );
    assert_eq!(order(&backlog), "");
}
