//! The files that fix which packages a project installs, and so which hosts it needs.

/// For the tools that have no lock file, or one that is called something else.
const NAMES: [&str; 9] = [
    ".pre-commit-config.yaml",
    "go.sum",
    "npm-shrinkwrap.json",
    "package.resolved",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "libs.versions.toml",
    "gradle-wrapper.properties",
];
const EXTENSIONS: [&str; 3] = [".lock", ".lockb", ".lockfile"];

pub fn is_lock_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_data = [".json", ".yaml", ".toml", ".hcl"].iter().any(|it| name.ends_with(it));
    NAMES.contains(&name.as_str())
        || EXTENSIONS.iter().any(|it| name.ends_with(it))
        || (is_data && ["-lock.", ".lock.", "pylock."].iter().any(|it| name.contains(it)))
        || (name.starts_with("requirements") && name.ends_with(".txt"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_file_is_known_in_any_folder_and_source_is_not() {
        let locks = "Cargo.lock web/package-lock.json pnpm-lock.yaml bun.lockb go.sum a/pom.xml \
                     requirements-dev.txt packages.lock.json pylock.toml";
        assert!(locks.split(' ').all(is_lock_file));
        assert!(!"src/lock.rs file-lock.ts package.json a.lock/b.md".split(' ').any(is_lock_file));
    }
}
