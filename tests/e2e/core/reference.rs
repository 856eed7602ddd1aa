//! The configuration reference lists the keys that there are, with the defaults that they have.

use std::collections::BTreeSet;

use nightjar_model::config::Config;

const REFERENCE: &str = include_str!("../../../docs/reference/configuration.md");
/// Each table of `workspace.toml`, and the page that has its keys.
const TABLES: [(&str, &str); 14] = [
    ("[workspace]", REFERENCE),
    ("[defaults]", REFERENCE),
    ("[worker]", REFERENCE),
    ("[delegation]", REFERENCE),
    ("[hooks]", REFERENCE),
    ("[[repos]]", REFERENCE),
    ("[agents.any]", REFERENCE),
    ("[runners.any]", REFERENCE),
    ("[worker.schedule]", include_str!("../../../docs/guides/hours.md")),
    ("[pull_requests]", include_str!("../../../docs/guides/pull-requests.md")),
    ("[[automations]]", include_str!("../../../docs/guides/automations.md")),
    ("[[alerts]]", REFERENCE),
    ("[evening]", REFERENCE),
    ("[notifications]", include_str!("../../../docs/guides/app.md")),
];

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

/// As the parser lists them when it meets one that it does not know.
fn keys_of(table: &str) -> BTreeSet<String> {
    let refusal = toml::from_str::<Config>(&format!("{table}\nno_such_key = true")).unwrap_err();
    let keys: BTreeSet<_> = quoted(refusal.message()).skip(1).map(Into::into).collect();
    assert!(!keys.is_empty(), "{refusal}");
    keys
}

/// The cells of the rows under `heading`.
fn rows(heading: &str) -> Vec<Vec<&'static str>> {
    let section = REFERENCE.split_once(heading).unwrap().1.split("\n#").next().unwrap();
    section
        .lines()
        .filter_map(|line| line.strip_prefix("| `").map(|_| line.split('|').skip(1).collect()))
        .collect()
}

#[test]
fn every_key_is_documented() {
    assert!(keys_of("").iter().all(|table| REFERENCE.contains(table)));
    for (table, page) in TABLES {
        let words: BTreeSet<_> =
            quoted(page).flat_map(|code| code.split(['.', ' ', '\n'])).collect();
        let missing: Vec<_> =
            keys_of(table).into_iter().filter(|key| !words.contains(&**key)).collect();
        assert!(missing.is_empty(), "{table} has the undocumented keys {missing:?}");
    }
}

#[test]
fn every_documented_key_exists_and_has_its_default() {
    let mut defaults = 0;
    for row in rows("## Keys").into_iter().filter(|row| !row[0].contains(['*', '['])) {
        let table = quoted(row[0]).next().unwrap().split_once('.').unwrap().0;
        let keys: Vec<_> = quoted(row[0]).map(|key| key.rsplit('.').next().unwrap()).collect();
        let values: Vec<_> = quoted(row[1]).collect();
        assert!(keys.iter().all(|key| keys_of(&format!("[{table}]")).contains(*key)), "{keys:?}");
        assert!(values.len() <= 1 || values.len() == keys.len(), "{keys:?}");
        for (key, value) in keys.iter().zip(values.iter().cycle()) {
            assert_eq!(
                toml::from_str(&format!("{table}.{key} = {value}")),
                Ok(Config::default()),
                "{key}"
            );
            defaults += 1;
        }
    }
    assert!(defaults > 20);
    for (heading, table) in [
        ("### `[[repos]]`", "[[repos]]"),
        ("### `[agents.NAME]`", "[agents.any]"),
        ("### `[runners.NAME]`", "[runners.any]"),
    ] {
        let unknown: Vec<_> = rows(heading)
            .iter()
            .flat_map(|row| quoted(row[0]))
            .filter(|key| !keys_of(table).contains(*key))
            .collect();
        assert_eq!(unknown, [""; 0]);
    }
}
