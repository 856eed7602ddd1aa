//! Where package managers keep what they download. In a sandbox these folders are the repository's
//! own, so that nothing in them is ever run by the user's builds.

use std::{fs, io, path::Path};

use crate::command::{Access, PathRule};

/// These move a cache. A sandbox does not get them, so each tool uses its usual place.
pub const CACHE_VARIABLES: [&str; 7] = [
    "XDG_CACHE_HOME",
    "CARGO_HOME",
    "GOPATH",
    "GOMODCACHE",
    "GRADLE_USER_HOME",
    "BUN_INSTALL",
    "PNPM_HOME",
];

/// Below the home. Whatever a tool keeps elsewhere in the home lasts for one run.
const FOLDERS: &str = "\
    .cache .npm .yarn/berry/cache .bun/install/cache .local/share/pnpm/store \
    .cargo/registry .cargo/git go/pkg .local/share/uv/python .local/share/virtualenvs \
    .gradle/caches .gradle/wrapper .m2/repository .m2/wrapper .ivy2/cache \
    .nuget/packages .hex/packages .pub-cache";
const FOLDERS_ON_MACOS: &str = "Library/Caches Library/pnpm/store";
/// Runs at once share Cargo's caches, so they must share the locks that guard them.
const LOCKS: [&str; 2] = [".cargo/.package-cache", ".cargo/.package-cache-mutate"];

/// Makes the caches in `folder`, and returns the rules that put them in their places in `home`.
pub(crate) fn private_caches(home: &Path, folder: &Path) -> io::Result<Vec<PathRule>> {
    let own = |place: &str| folder.join(place.trim_start_matches('.').replace('/', "-"));
    let more = if cfg!(target_os = "macos") { FOLDERS_ON_MACOS } else { "" };
    let folders: Vec<_> = FOLDERS.split_whitespace().chain(more.split_whitespace()).collect();
    for place in &folders {
        fs::create_dir_all(own(place))?;
    }
    for place in LOCKS {
        fs::File::options().create(true).append(true).open(own(place))?;
    }
    let places = folders.into_iter().chain(LOCKS);
    Ok(places.map(|place| (home.join(place), Access::Private(own(place)))).collect())
}
