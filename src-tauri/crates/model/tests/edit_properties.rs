//! Every kind of edit that the window makes, on seeded files in the layouts that people write.
//!
//! Each value in a file is a unique word such as `w7x`, and the comment beside it is `# of w7x`.
//! So the test can tell which lines an edit is about without knowing how the editor works.

#![cfg(test)]

use nightjar_model::config::edit::{Edit, rewrite};
use proptest::{
    prelude::*,
    test_runner::{RngSeed, TestRng},
};
use regex::Regex;
use serde_json::{Value, json};

#[derive(Debug)]
struct Writer {
    dice: TestRng,
    count: usize,
}

impl Writer {
    fn roll(&mut self, sides: usize) -> usize {
        self.dice.random_range(0..sides)
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.roll(choices.len())]
    }

    fn word(&mut self) -> String {
        self.count += 1;
        format!("w{}x", self.count)
    }

    /// A word, and a string that holds it.
    fn string(&mut self) -> (String, String) {
        let shapes = [
            "\"@\"",
            "'@'",
            "\"@ é, ] # \\\"\"",
            "'''\nif @; then\n  #! @ [[repos]]\nfi @'''",
            "\"\"\"@ \\\n  @\"\"\"",
        ];
        let word = self.word();
        (word.clone(), self.pick(&shapes).replace('@', &word))
    }

    fn beside(&mut self, word: &str) -> String {
        self.pick(&["", " # of @", "\t#  of @ = [\"]"]).replace('@', word)
    }

    fn own_lines(&mut self) -> String {
        let shapes = ["", "", "\n", "# note @\n", "\n# note @ [[repos]]\n  # note @ 'a',\n\n"];
        self.count += 1;
        self.pick(&shapes).replace('@', &self.count.to_string())
    }

    fn key(&mut self, key: &str) -> String {
        let ((word, string), above) = (self.string(), self.own_lines());
        let indent = self.pick(&["", "  "]);
        let equals = self.pick(&[" = ", "="]);
        format!("{above}{indent}{key}{equals}{string}{}\n", self.beside(&word))
    }

    /// `shape` is an item, with `@` for its string.
    fn list(&mut self, key: &str, shape: &str) -> String {
        let length = self.roll(4);
        let layout = self.roll(4);
        let mut text = format!("{}{key} = [", self.own_lines());
        for index in 0..length {
            let (word, string) = self.string();
            let item = shape.replace('@', &string);
            let comma = if index + 1 < length || self.roll(2) == 0 { "," } else { "" };
            text += &match layout {
                0 => format!("{item}{comma} "),
                1 if index == 0 => format!(" {item}{}\n", self.beside(&word)),
                1 => format!("  , {item}{}\n", self.beside(&word)),
                _ => format!("\n{}    {item}{comma}{}", self.own_lines(), self.beside(&word)),
            };
        }
        text + if layout < 2 { "]\n" } else { "\n]\n" }
    }

    fn file(&mut self) -> String {
        let mut text = match self.roll(4) {
            0 => self.key("worker.sandbox") + &self.list("worker.schedule.active", "@"),
            1 => format!("worker = {{ sandbox = {}, schedule.active = [] }}\n", self.string().1),
            2 => format!("[worker.schedule]\n{}", self.list("active", "@")),
            _ => format!("[ worker ]\n{}", self.key("sandbox")),
        };
        for _ in 0..=self.roll(3) {
            text += &format!("{}[[repos]]\n{}", self.own_lines(), self.key("name"));
            text += &(self.key("model") + &self.list("verify", "@") + &self.key("agent"));
            text += &match self.roll(3) {
                0 => self.list("routes", "{ label = @ }"),
                1 => (0..2)
                    .map(|_| format!("[[repos.routes]]\nlabel = '{}'\n", self.word()))
                    .collect(),
                _ => format!("[repos.statuses]\ndone = '{}'\n", self.word()),
            };
        }
        text + &self.own_lines()
    }

    fn new_text(&mut self) -> Value {
        self.pick(&["@", "@ \"'\\ # é", "if @; then\n  @\nfi @"]).replace('@', &self.word()).into()
    }

    /// A path, and its new value.
    fn edit(&mut self, settings: &Value) -> (String, Value) {
        let repos = settings["repos"].as_array().unwrap().len();
        let repo = format!("repos.{}", self.roll(repos));
        let path = |writer: &mut Self, paths: &[&str]| writer.pick(paths).replace('@', &repo);
        let keys =
            ["worker.sandbox", "worker.schedule.timezone", "defaults.review", "@.model", "@.relay"];
        match self.roll(8) {
            0 => (path(self, &keys), self.new_text()),
            1 => (path(self, &["@.model", "@.verify", "@.agent", "@.relay", "@"]), Value::Null),
            2 => {
                (path(self, &[&format!("repos.{repos}.name"), "automations.0.id"]), self.new_text())
            }
            _ => {
                let lists =
                    ["worker.schedule.active", "@.verify", "@.agent", "@.setup", "@.routes"];
                let path = path(self, &lists);
                let list = self.changed_list(settings.pointer(&pointer(&path)), &path);
                (path, list.into())
            }
        }
    }

    fn changed_list(&mut self, old: Option<&Value>, path: &str) -> Vec<Value> {
        let mut list = old.map_or(vec![], |it| it.as_array().cloned().unwrap_or(vec![it.clone()]));
        let is_routes = path.ends_with("routes");
        let new = if is_routes { json!({"label": self.new_text()}) } else { self.new_text() };
        let from = self.roll(list.len().max(1));
        let to = self.roll(list.len() + 1);
        match self.roll(if list.is_empty() { 1 } else { 5 }) {
            // The window adds a route at the end, and does not reorder them.
            0 | 1 if is_routes => list.push(new),
            0 => list.insert(to, new),
            1 => {
                let item = list.remove(from);
                list.insert(to.min(list.len()), item);
            }
            2 => list[from] = new,
            3 => drop(list.remove(from)),
            _ => list.clear(),
        }
        list
    }
}

fn pointer(path: &str) -> String {
    format!("/{}", path.replace('.', "/"))
}

fn parsed(text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    toml::from_str(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Every string in `value`, with its path.
fn strings(path: &str, value: &Value) -> Vec<(String, Value)> {
    let inner: Vec<_> = match value {
        Value::Null => vec![],
        Value::Array(list) => {
            list.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        Value::Object(table) => table.iter().map(|(key, it)| (key.clone(), it)).collect(),
        _ => return vec![(path.into(), value.clone())],
    };
    inner.into_iter().flat_map(|(key, it)| strings(&format!("{path}/{key}"), it)).collect()
}

fn check_meaning(before: &Value, after: &Value, path: &str, value: &Value) {
    let at = pointer(path);
    let mut before = before.clone();
    if let Some(index) = path.strip_prefix("repos.").and_then(|it| it.parse().ok()) {
        before["repos"].as_array_mut().unwrap().remove(index);
    } else if let Some(old) = before.pointer_mut(&at) {
        old.take();
    }
    let mut expected = [strings("", &before), strings(&at, value)].concat();
    let mut found = strings("", after);
    [&mut expected, &mut found].into_iter().for_each(|it| it.sort_by(|a, b| a.0.cmp(&b.0)));
    assert_eq!(found, expected);
}

/// The lines that hold another setting, or only a comment, are the same bytes in the same order.
fn check_other_lines(before: &str, after: &str, path: &str, old: &Value, words: &Regex) {
    let old = old.to_string();
    let is_whole_table = path.starts_with("repos.") && path.matches('.').count() == 1;
    let is_edited = |line: &str| {
        words.find_iter(line).any(|word| old.contains(word.as_str()))
            || line.contains(&format!("{} = [", path.rsplit('.').next().unwrap()))
            || (line.ends_with("active = [] }") && path.starts_with("worker"))
    };
    let lines: Vec<_> = before.lines().collect();
    let edited: Vec<_> = (0..lines.len()).filter(|at| is_edited(lines[*at])).collect();
    // Between a table's header and its first key.
    let is_just_above_edit = |at: usize| {
        let next = lines[at..].iter().find(|it| words.is_match(it) || it.starts_with("[["));
        next.is_some_and(|next| is_edited(next))
    };
    let mut remaining = after.lines();
    for (at, line) in lines.iter().enumerate() {
        let is_inside =
            edited.first().is_some_and(|first| *first < at && at < edited[edited.len() - 1]);
        let is_comment = line.contains("# note");
        if is_comment && !is_whole_table {
            assert!(after.lines().any(|it| it == *line), "{line:?} is lost");
        }
        // A comment may move with its item, and goes with a table that it is in.
        let is_near = is_inside || lines.get(at + 1).is_some_and(|next| is_edited(next));
        let is_next_to_table = is_whole_table && is_just_above_edit(at);
        let is_fixed_comment = is_comment && !is_near && !is_next_to_table;
        if is_fixed_comment || (words.is_match(line) && !is_edited(line) && !is_inside) {
            assert!(remaining.any(|it| it == *line), "{line:?} has changed or moved");
        }
    }
}

/// A comment is beside its own value, or beside the one that this was changed into.
fn check_comments(before: &str, after: &str, words: &Regex) {
    for line in before.lines().filter(|line| line.contains(" of w")) {
        let word = words.find(line).unwrap().as_str();
        let comment = format!(" of {word}");
        let now = after.lines().find(|it| it.contains(&comment));
        let nearest = now.and_then(|it| words.find_iter(it.split(&comment).next()?).last());
        // Beside a string that became a list, it is the comment of the whole list.
        if now.is_some_and(|it| it.replace(['\t', ' '], "").contains("]#ofw")) {
            continue;
        }
        match after.replace(&comment, "").contains(word) {
            true => assert_eq!(nearest.map(|it| it.as_str()), Some(word), "{line:?}"),
            false => {
                assert!(now.is_none() || nearest.is_some_and(|it| !before.contains(it.as_str())))
            }
        }
    }
}

#[test]
fn an_edit_changes_its_own_entry_and_nothing_else() {
    let settings = ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    };
    let words = Regex::new(r"w[0-9]+x").unwrap();
    let cases = Just(()).prop_perturb(|(), dice| {
        let mut writer = Writer { dice, count: 0 };
        let text = writer.file();
        let text = if writer.roll(4) == 0 { text.trim_end().to_owned() } else { text };
        let edit = writer.edit(&parsed(&text));
        (text, edit)
    });
    proptest!(settings, |((before, (path, value)) in cases)| {
        let edit = [Edit::new(&path, &value)];
        let after = rewrite(&before, &edit).unwrap();
        let old = parsed(&before).pointer(&pointer(&path)).cloned().unwrap_or_default();
        check_meaning(&parsed(&before), &parsed(&after), &path, &value);
        check_other_lines(&before, &after, &path, &old, &words);
        check_comments(&before, &after, &words);
        prop_assert!(!after.contains('\r'));

        let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        prop_assert_eq!(rewrite(&on_windows(&before), &edit).unwrap(), on_windows(&after));
        if !old.is_null() {
            prop_assert_eq!(rewrite(&before, &[Edit::new(&path, old)]).unwrap(), before);
        }
    });
}
