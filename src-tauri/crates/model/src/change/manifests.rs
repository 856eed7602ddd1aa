//! Manifests, which name a project's dependencies and may also set its checks up.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, value::RawValue};
use toml_edit::{DocumentMut, Item, TableLike};

use super::{Scripts, paths::name_of};
use crate::text::without_bom;

/// The keys of a `package.json` that set up tests or linters.
const PACKAGE_SETTINGS: [&str; 9] =
    ["jest", "mocha", "ava", "c8", "nyc", "eslintConfig", "prettier", "stylelint", "lint-staged"];
/// The same for `Cargo.toml` and `pyproject.toml`.
const TOML_SETTINGS: &str = "lints workspace.lints test lib.test lib.doctest lib.harness package.autotests \
    workspace.default-members profile.test tool.pytest tool.coverage tool.tox tool.ruff tool.mypy \
    tool.pyright tool.pylint tool.black tool.isort tool.poe";

/// `new` with the parts about checks as `old` has them. `None` if those are the same.
pub(super) fn with_old_checks(
    path: &str,
    old: &str,
    new: &str,
    scripts: &Scripts,
) -> Option<String> {
    let (old, new) = (without_bom(old), without_bom(new));
    match name_of(path) {
        _ if old.is_empty() => None,
        "package.json" => package_with_old_checks(old, new, scripts),
        "Cargo.toml" | "pyproject.toml" => toml_with_old_checks(old, new),
        _ => None,
    }
}

pub(super) fn package_scripts(package: &str) -> BTreeMap<String, String> {
    serde_json::from_value(json(package)["scripts"].clone()).unwrap_or_default()
}

fn json(text: &str) -> Value {
    serde_json::from_str(without_bom(text)).unwrap_or_default()
}

/// The text is spliced, so that a formatter among the checks finds nothing new in it.
fn package_with_old_checks(old: &str, new: &str, scripts: &Scripts) -> Option<String> {
    let run = |text| {
        let mut tasks = package_scripts(text);
        tasks.retain(|name, _| scripts.runs_task(name));
        tasks
    };
    let (old_values, new_values) = (json(old), json(new));
    let mut changed =
        Vec::from_iter(PACKAGE_SETTINGS.into_iter().filter(|it| old_values[it] != new_values[it]));
    changed.extend((run(old) != run(new)).then_some("scripts"));
    if changed.is_empty() {
        return None;
    }
    let parts = |text| serde_json::from_str::<BTreeMap<String, &RawValue>>(text).ok();
    let (old_parts, new_parts) = (parts(old)?, parts(new)?);
    let splice = |text: String, key: &str| {
        let before = old_parts.get(key).map_or("{}", |it| it.get());
        let now = new_parts.get(key)?.get();
        let start = text.match_indices(now).map(|(start, _)| start).find(|start| {
            text[..*start].trim_end_matches([':', ' ']).ends_with(&format!("\"{key}\""))
        })?;
        Some(format!("{}{before}{}", &text[..start], &text[start + now.len()..]))
    };
    Some(changed.into_iter().try_fold(new.to_owned(), splice).unwrap_or_else(|| old.to_owned()))
}

fn toml_with_old_checks(old: &str, new: &str) -> Option<String> {
    let values = |text: &str| toml::from_str::<Value>(text).ok();
    let (old_values, new_values) = (values(old)?, values(new)?);
    let (old, mut new) = (old.parse::<DocumentMut>().ok()?, new.parse::<DocumentMut>().ok()?);
    let mut has_changed = false;
    for key in TOML_SETTINGS.split_whitespace() {
        let pointer = format!("/{}", key.replace('.', "/"));
        if old_values.pointer(&pointer) == new_values.pointer(&pointer) {
            continue;
        }
        has_changed = true;
        let before = key.split('.').try_fold(old.as_item(), |item, part| item.get(part));
        let (table, name): (&mut dyn TableLike, _) = match key.split_once('.') {
            Some((outer, name)) => {
                (new.entry(outer).or_insert(toml_edit::table()).as_table_like_mut()?, name)
            }
            None => (new.as_table_mut(), key),
        };
        let _: Option<Item> = match before {
            Some(before) => table.insert(name, before.clone()),
            None => table.remove(name),
        };
    }
    has_changed.then(|| new.to_string())
}

/// The names of the packages that a manifest asks for.
pub(super) fn dependencies(path: &str, text: &str) -> BTreeSet<String> {
    let lines = || without_bom(text).lines().map(str::trim);
    let mut names = BTreeSet::new();
    match name_of(path) {
        "package.json" | "composer.json" => collect_dependencies(&json(text), false, &mut names),
        "Cargo.toml" | "pyproject.toml" | "Pipfile" => {
            let values = toml::from_str(without_bom(text)).unwrap_or_default();
            collect_dependencies(&values, false, &mut names)
        }
        "go.mod" => {
            names.extend(lines().filter(|it| !it.ends_with("// indirect")).filter_map(|it| {
                let (name, version) = it.trim_start_matches("require ").split_once(' ')?;
                version.starts_with('v').then(|| name.to_owned())
            }))
        }
        "Gemfile" => names.extend(lines().filter_map(|it| {
            it.strip_prefix("gem ")?.split(['"', '\'']).nth(1).map(str::to_owned)
        })),
        "pom.xml" => {
            names.extend(lines().filter_map(|it| {
                Some(it.strip_prefix("<artifactId>")?.split_once('<')?.0.to_owned())
            }))
        }
        name if name.starts_with("build.gradle") => names.extend(lines().filter_map(|it| {
            Some(it.split(['"', '\'']).nth(1)?.rsplit_once(':')?.0.to_owned())
                .filter(|it| it.contains(':'))
        })),
        name if name.starts_with("requirements") => names.extend(lines().filter_map(requirement)),
        _ => {}
    }
    names
}

/// A table of dependencies has names as its keys. Python's lists have them at the start of each entry.
fn collect_dependencies(value: &Value, are_dependencies: bool, names: &mut BTreeSet<String>) {
    let is_list = |key: &str| {
        key.to_lowercase().ends_with("dependencies")
            || ["dependency-groups", "require", "require-dev", "dev-packages"].contains(&key)
    };
    match value {
        Value::Array(entries) if are_dependencies => {
            names.extend(entries.iter().filter_map(Value::as_str).filter_map(requirement))
        }
        Value::Object(table) => {
            for (key, inner) in table {
                if are_dependencies && !inner.is_array() {
                    names.insert(key.clone());
                } else {
                    collect_dependencies(inner, are_dependencies || is_list(key), names);
                }
            }
        }
        _ => {}
    }
}

fn requirement(line: &str) -> Option<String> {
    let name = line.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next()?;
    name.starts_with(char::is_alphanumeric).then(|| name.to_lowercase())
}

/// The manifest from which a lock file is made.
pub(super) fn manifest_of_lock(path: &str) -> Option<&'static str> {
    Some(match name_of(path) {
        "package-lock.json"
        | "npm-shrinkwrap.json"
        | "yarn.lock"
        | "pnpm-lock.yaml"
        | "bun.lock"
        | "bun.lockb" => "package.json",
        "Cargo.lock" => "Cargo.toml",
        "uv.lock" | "poetry.lock" | "pdm.lock" => "pyproject.toml",
        "Pipfile.lock" => "Pipfile",
        "go.sum" => "go.mod",
        "Gemfile.lock" => "Gemfile",
        "composer.lock" => "composer.json",
        "mix.lock" => "mix.exs",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_gets_its_old_checks_back_and_keeps_its_new_dependencies() {
        let scripts = Scripts::of(&["npm test".into()]);
        let package = |test: &str, more: &str| {
            format!(
                "{{\r\n  \"scripts\": {{ \"test\": \"{test}\" }},\r\n  \"dependencies\": {{{more}}}\r\n}}"
            )
        };
        let restored =
            |new: &str| with_old_checks("package.json", &package("jest", ""), new, &scripts);
        assert_eq!(restored(&package("jest", r#""a": "1""#)), None);
        assert_eq!(restored(&package("true", r#""a": "1""#)), Some(package("jest", r#""a": "1""#)));

        let old = "[project]\ndependencies = []\n\n[tool.ruff]\nselect = ['E']\n";
        let new =
            "[project]\ndependencies = ['a']\n\n[tool.pytest.ini_options]\naddopts = '-k b'\n";
        let restored = with_old_checks("pyproject.toml", old, new, &scripts).unwrap();
        assert!(restored.contains("['a']") && restored.contains("[tool.ruff]"), "{restored}");
        assert!(!restored.contains("addopts"), "{restored}");
    }

    #[test]
    fn dependencies_are_read_from_each_kind_of_manifest() {
        for (path, text, names) in [
            (
                "web/package.json",
                "\u{feff}{\"devDependencies\": {\"a\": \"1\"}, \"name\": \"x\"}",
                "a",
            ),
            ("Cargo.toml", "[target.'cfg(unix)'.dependencies]\nb = { version = '1' }", "b"),
            (
                "pyproject.toml",
                "[project]\ndependencies = ['C>=1']\noptional-dependencies.x = ['d[e]']",
                "c d",
            ),
            ("requirements-dev.txt", "# no\r\n-r other.txt\r\nf==1\r\n", "f"),
            (
                "go.mod",
                "go 1.19\nrequire (\n\tx.org/g v1.0.0\n\tx.org/h v1 // indirect\n)",
                "x.org/g",
            ),
            ("Gemfile", "gem 'i', '~> 1'", "i"),
            ("build.gradle", "implementation 'x.org:j:1.0'\nid 'java'", "x.org:j"),
        ] {
            assert_eq!(Vec::from_iter(dependencies(path, text)).join(" "), names);
        }
    }
}
