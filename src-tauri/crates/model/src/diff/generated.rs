//! Which files a program writes, by their names.

use std::sync::LazyLock;

use regex::Regex;

use crate::{packages::is_lock_file, text::pattern};

static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \.min\.(?:js|css)$ | \.(?:js|css)\.map$ | \.pb\.(?:go|cc|h)$ | _pb2(?:_grpc)?\.pyi?$
             | \.(?:g|freezed)\.dart$ | \.[Dd]esigner\.cs$ | [._]generated\.[^./]+$ | (?:^|/)__generated__/",
    )
});

/// What a file says of itself does not count: an agent could hide its code behind that.
pub fn looks_generated(path: &str) -> bool {
    is_lock_file(path) || GENERATED.is_match(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lock_files_and_build_output_are_generated_and_source_is_not() {
        assert!(
            "ui/package-lock.json a.min.js api.pb.go src/__generated__/q.ts"
                .split(' ')
                .all(looks_generated)
        );
        assert!(!"src/generated.rs admin.js sitemap.ts a.snap".split(' ').any(looks_generated));
    }
}
