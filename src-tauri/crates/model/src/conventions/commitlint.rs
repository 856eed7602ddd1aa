//! The settings of commitlint, and of the tools that enforce the same style.

use crate::text::without_bom;

const USUAL_TYPES: &str = "build chore ci docs feat fix perf refactor revert style test";
const USUAL_LINE_CHARS: usize = 100;
/// Each of these files stands for Conventional Commits if it holds its word.
const OTHER_TOOLS: [(&str, &str); 9] = [
    ("cog.toml", ""),
    (".cz.toml", ""),
    (".cz.json", ""),
    (".github/semantic.yml", ""),
    ("committed.toml", "conventional"),
    (".gitlint", "conventional"),
    ("pyproject.toml", "[tool.commitizen]"),
    (".pre-commit-config.yaml", "conventional"),
    (".pre-commit-config.yaml", "commitizen"),
];

/// What a message in the style of Conventional Commits may be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Rules {
    pub types: Vec<String>,
    /// Empty if any will do.
    pub scopes: Vec<String>,
    pub needs_scope: bool,
    pub max_subject_chars: usize,
    /// Whether the words after the colon start with a capital.
    pub is_capitalised: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            types: USUAL_TYPES.split(' ').map(Into::into).collect(),
            scopes: Vec::new(),
            needs_scope: false,
            max_subject_chars: USUAL_LINE_CHARS,
            is_capitalised: false,
        }
    }
}

pub(super) fn may_be_settings(path: &str) -> bool {
    is_commitlints(path)
        || path == "package.json"
        || OTHER_TOOLS.iter().any(|(name, _)| *name == path)
}

fn is_commitlints(path: &str) -> bool {
    path.starts_with(".commitlintrc") || path.starts_with("commitlint.config.")
}

/// `None` if no tool is set up to check messages.
pub(super) fn rules(files: &[(String, String)]) -> Option<Rules> {
    let own_settings = |(path, text): &(String, String)| match path.as_str() {
        "package.json" => {
            let package: serde_json::Value = serde_json::from_str(without_bom(text)).ok()?;
            Some(package.get("commitlint")?.to_string())
        }
        path => is_commitlints(path).then(|| text.clone()),
    };
    let is_other_tool = |(path, text): &(String, String)| {
        OTHER_TOOLS.iter().any(|(name, word)| name == path && text.contains(word))
    };
    let of_commitlint = files.iter().find_map(own_settings).map(|text| parse(&text));
    of_commitlint.or_else(|| files.iter().any(is_other_tool).then(Rules::default))
}

/// The settings may be JavaScript, which is not run here. So only their words are read, and those
/// are the same in JSON and YAML.
fn parse(settings: &str) -> Rules {
    let code = settings.lines().map(|line| line.split("//").next().unwrap_or_default());
    let code: Vec<_> = code.map(|line| line.split('#').next().unwrap_or_default()).collect();
    let code = code.join("\n");
    let usual = Rules::default();
    let list = |name| match rule(&code, name)?.split_first()? {
        (&"always", values) if !values.is_empty() => {
            Some(Vec::from_iter(values.iter().map(|it| (*it).to_owned())))
        }
        _ => None,
    };
    let is_word_of = |word: &str| code.contains(&format!("{word} ="));
    // A name that is defined elsewhere in the file stands for a list that is not known here.
    let written_out = |values: &Vec<String>| !values.iter().any(|it| is_word_of(it));
    let usual_length = if code.contains("config-angular") { 72 } else { usual.max_subject_chars };
    let length = |name| list(name)?.first()?.parse().ok();
    Rules {
        types: list("type-enum").filter(written_out).unwrap_or(usual.types),
        scopes: list("scope-enum").filter(written_out).unwrap_or_default(),
        needs_scope: rule(&code, "scope-empty")
            .is_some_and(|words| words.first() == Some(&"never")),
        max_subject_chars: length("header-max-length")
            .unwrap_or(usual_length)
            .min(length("subject-max-length").unwrap_or(usize::MAX)),
        is_capitalised: list("subject-case").is_some_and(|cases| cases == ["sentence-case"]),
    }
}

/// The words of a rule after its level, unless it is missing or turned off.
fn rule<'a>(settings: &'a str, name: &str) -> Option<Vec<&'a str>> {
    let (_, after) = settings.split_once(name)?;
    let after = after.split_once(':')?.1.trim_start();
    // It ends with its brackets or, in a YAML list, where the next key begins.
    let value = match after.starts_with('[') {
        true => after.split(']').next()?,
        false => after
            .split_once(':')
            .map_or(after, |(value, _)| value.rsplit_once('\n').map_or(value, |it| it.0)),
    };
    let words = value.split(|c: char| !c.is_alphanumeric() && !"-_./".contains(c));
    let mut words = words.filter(|word| word.contains(char::is_alphanumeric));
    let is_on = words.next().is_some_and(|level| level != "0" && !level.ends_with("Disabled"));
    (is_on && !value.contains(['(', '=']) && !value.contains("...")).then(|| words.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules_of(path: &str, text: &str) -> Option<Rules> {
        rules(&[(path.into(), text.into())])
    }

    #[test]
    fn the_same_rules_are_read_from_each_format() {
        let expected = Rules {
            types: vec!["feat".into(), "bug".into()],
            scopes: vec!["api".into()],
            needs_scope: true,
            max_subject_chars: 50,
            is_capitalised: false,
        };
        let json = r#"{"rules": {"type-enum": [2, "always", ["feat", "bug"]], "scope-enum": [2, "always", ["api"]],
                       "scope-empty": [2, "never"], "header-max-length": [2, "always", 50]}}"#;
        let script = "export default {\r\n  rules: {\r\n  // 'type-enum': [0],\r\n 'type-enum': [RuleConfigSeverity.Error, 'always', [\r\n\
                      'feat', // new\r\n 'bug']], 'scope-enum': [2, 'always', ['api']], 'scope-empty': [2, 'never'],\r\n\
                      'header-max-length': [2, 'always', 50] } };";
        let yaml = "rules:\n  type-enum:\n    - 2\n    - always\n    - - feat\n      - bug # old\n  scope-enum: [2, always, [api]]\n  \
                    scope-empty: [2, never]\n  header-max-length:\n    - 2\n    - always\n    - 50\n";
        for (path, text) in [
            (".commitlintrc.json", json),
            ("package.json", &format!("\u{feff}{{\"commitlint\": {json}}}")),
            ("commitlint.config.ts", script),
            (".commitlintrc.yml", yaml),
        ] {
            assert_eq!(rules_of(path, text).as_ref(), Some(&expected), "{path}");
        }
    }

    #[test]
    fn what_is_off_or_computed_leaves_the_usual_rules() {
        let script = "const types = ['a']; module.exports = { rules: { 'type-enum': [2, 'always', types], \
                      'scope-enum': [2, 'always', readdirSync('x')], 'header-max-length': [0, 'always', 9] } }";
        assert_eq!(rules_of("commitlint.config.js", script), Some(Rules::default()));
        assert_eq!(rules_of("pyproject.toml", "[tool.commitizen]"), Some(Rules::default()));
        assert_eq!(rules_of("pyproject.toml", "[tool.ruff]"), None);
        assert_eq!(rules_of("package.json", r#"{"devDependencies": {"commitlint": "1"}}"#), None);
    }
}
