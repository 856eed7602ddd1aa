//! The rules of the design that the compiler cannot hold, checked on the source of every crate.

#![allow(clippy::unwrap_used, reason = "the helpers here are test code too")]

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

/// The folder `src` of the tray app and of each crate.
fn sources() -> Vec<PathBuf> {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut all: Vec<_> =
        fs::read_dir(crates).unwrap().map(|it| it.unwrap().path().join("src")).collect();
    all.push(crates.with_file_name("src"));
    all
}

/// Each file below `source` by its path there, with its code less comments and tests.
fn files_in(source: &Path) -> Vec<(String, String)> {
    let paths = WalkDir::new(source).into_iter().map(|it| it.unwrap().into_path());
    let is_code = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "rs")
            && !path.ends_with("tests.rs")
            && !path.ends_with("testing.rs")
    };
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        (path.strip_prefix(source).unwrap().to_string_lossy().replace('\\', "/"), code.join("\n"))
    };
    paths.filter(is_code).map(read).collect()
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The names that directly follow `prefix` in `code`: `a` in `crate::a::b`, and `a` and `c` in
/// `crate::{a::b, c}`.
fn names_after(prefix: &str, code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (at, _) in code.match_indices(prefix).filter(|(at, _)| !code[..*at].ends_with(':')) {
        let rest = &code[at + prefix.len()..];
        let first_name =
            |text: &str| text.trim_start().chars().take_while(|c| is_name(*c)).collect();
        if !rest.starts_with('{') {
            names.push(first_name(rest));
            continue;
        }
        let mut depth = 0;
        for (place, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => names.push(first_name(&rest[place + 1..])),
                _ => {}
            }
        }
    }
    // A list may end in a comma.
    names.retain(|name: &String| !name.is_empty());
    names
}

/// For each top-level module of a crate, the others that it imports.
fn imports(files: &[(String, String)]) -> BTreeMap<String, BTreeSet<String>> {
    let module_of = |path: &str| path.split(['/', '.']).next().unwrap().to_owned();
    let (roots, files): (Vec<_>, Vec<_>) =
        files.iter().partition(|(path, _)| ["lib.rs", "main.rs"].contains(&path.as_str()));
    // A name that the crate's root passes on counts as the module that it comes from.
    let mut owners: BTreeMap<_, _> =
        files.iter().map(|(path, _)| (module_of(path), module_of(path))).collect();
    for module in Vec::from_iter(owners.keys().cloned()) {
        for name in roots.iter().flat_map(|(_, code)| names_after(&format!("use {module}::"), code))
        {
            owners.entry(name).or_insert_with(|| module.clone());
        }
    }
    let mut imports: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (path, code) in files {
        let depth = path.trim_end_matches("/mod.rs").split('/').count();
        let names = names_after("crate::", code)
            .into_iter()
            .chain(names_after(&"super::".repeat(depth), code));
        let others =
            names.filter_map(|name| owners.get(&name).cloned()).filter(|it| *it != module_of(path));
        imports.entry(module_of(path)).or_default().extend(others);
    }
    imports
}

/// The modules that are part of a circle, or import one.
fn entangled(
    mut imports: BTreeMap<String, BTreeSet<String>>,
) -> BTreeMap<String, BTreeSet<String>> {
    while let Some(leaf) =
        imports.iter().find(|(_, others)| others.is_empty()).map(|(name, _)| name.clone())
    {
        imports.remove(&leaf);
        imports.values_mut().for_each(|others| others.retain(|it| *it != leaf));
    }
    imports
}

#[test]
fn no_top_level_modules_of_a_crate_import_each_other_in_a_circle() {
    for source in sources() {
        assert_eq!(
            entangled(imports(&files_in(&source))),
            BTreeMap::new(),
            "in {}",
            source.display()
        );
    }
}

#[test]
fn a_circle_is_found_through_groups_parents_and_the_crates_root() {
    let files = [
        ("lib.rs", "pub use c::{Other, Thing};"),
        ("a/inner.rs", "use crate::{leaf::{x, y}, b::B};"),
        ("b/mod.rs", "use super::Thing;"),
        ("c.rs", "fn f() { crate::a::go() }"),
        ("leaf.rs", ""),
    ];
    let found = entangled(imports(&files.map(|(path, code)| (path.to_owned(), code.to_owned()))));
    assert_eq!(Vec::from_iter(found.keys()), ["a", "b", "c"]);
}

#[test]
fn only_the_jobs_look_at_the_kind_of_a_run() {
    let may_look = |path: &str| path.contains("jobs/") || path == "feedback.rs";
    for source in sources() {
        for (path, code) in files_in(&source).iter().filter(|(path, _)| !may_look(path)) {
            // A new subtask has to be given its kind.
            let looks = code.replace("kind: RunKind::", "").contains("RunKind::");
            assert!(!looks, "{path} in {} should ask the run's policy", source.display());
        }
    }
}
