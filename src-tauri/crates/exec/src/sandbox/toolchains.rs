//! The programs that the user's `PATH` and version managers lead to, and what those need to run.

use std::{
    collections::BTreeSet,
    env,
    path::{Path, PathBuf},
};

use nightjar_files::folder::entries;

use crate::{
    command::{Access, PathRule},
    environment::Environment,
};

/// The variable that moves a version manager's folder, and its usual place.
const MANAGERS: [(&str, &str); 18] = [
    ("RUSTUP_HOME", "~/.rustup"),
    ("NVM_DIR", "~/.nvm"),
    ("VOLTA_HOME", "~/.volta"),
    ("PYENV_ROOT", "~/.pyenv"),
    ("RBENV_ROOT", "~/.rbenv"),
    ("ASDF_DIR", "~/.asdf"),
    ("ASDF_DATA_DIR", "~/.asdf"),
    ("SDKMAN_DIR", "~/.sdkman"),
    ("MISE_DATA_DIR", ""),
    ("JAVA_HOME", ""),
    ("GOROOT", ""),
    ("GEM_HOME", ""),
    ("ANDROID_HOME", ""),
    ("DOTNET_ROOT", ""),
    ("SDKROOT", ""),
    ("DEVELOPER_DIR", ""),
    ("", "~/.tool-versions"),
    ("", "~/.nix-profile"),
];
/// Below `XDG_DATA_HOME`.
const MANAGERS_IN_DATA: [&str; 5] = ["mise", "fnm", "uv/tools", "pipx/venvs", "gem"];
/// Variables that name the certificate authorities of a company's network.
const CERTIFICATES: [&str; 9] = [
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "CARGO_HTTP_CAINFO",
    "NPM_CONFIG_CAFILE",
    "npm_config_cafile",
];
/// What programs in a `bin` folder use beside it.
const BESIDE_BIN: [&str; 5] = ["lib", "lib64", "libexec", "include", "share"];
/// Homebrew's own folders. Its `var` has the data of the user's databases, and is left out.
const IN_HOMEBREW: [&str; 6] =
    ["Cellar", "opt", "Frameworks", "sbin", "etc/openssl@3", "etc/ca-certificates"];
/// One of these shows that a folder is one toolchain and nothing else: conda, a virtual
/// environment, a JDK or Go.
const TOOLCHAIN_SIGNS: [&str; 4] = ["conda-meta", "pyvenv.cfg", "lib/modules", "pkg/tool"];
/// The system's own links lead nowhere else, and there are thousands.
const SYSTEM_BINS: [&str; 4] = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];

pub(super) fn rules(user: &Environment) -> Vec<PathRule> {
    let home = user.home();
    let data = user.folder("XDG_DATA_HOME", "~/.local/share");
    let managers = MANAGERS.iter().filter_map(|(variable, usual)| {
        let named = user.get_or_from_profile(variable).map(PathBuf::from);
        named.or_else(|| (!usual.is_empty()).then(|| user.resolve(usual, &home)))
    });
    let mut paths: BTreeSet<_> = managers.chain(MANAGERS_IN_DATA.map(|it| data.join(it))).collect();
    paths.extend(CERTIFICATES.iter().filter_map(|it| Some(user.get_or_from_profile(it)?.into())));
    // One by one, so that uv can install another beside them.
    paths.extend(entries(&data.join("uv/python")).filter(|it| it.join("bin").is_dir()));

    let mut hidden = Vec::new();
    for folder in env::split_paths(user.get("PATH").unwrap_or_default()) {
        if !folder.is_absolute() || SYSTEM_BINS.iter().any(|it| folder == Path::new(it)) {
            continue;
        }
        // Of a checkout that is on the `PATH`, only the programs at its top are tools.
        let is_checkout = folder.join(".git").exists();
        for entry in entries(&folder) {
            let name = entry.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(".env")
                || (is_checkout && (name.starts_with('.') || entry.is_dir()))
            {
                hidden.push((entry, Access::Hidden));
            } else if entry.is_symlink() && entry.is_file() {
                paths.extend(of_program(&entry, &home));
            }
        }
        paths.extend(beside(&folder, &home));
        paths.insert(folder);
    }
    let admitted = paths.into_iter().filter(|path| is_safe_to_admit(path, &home));
    admitted.map(|path| (path, Access::Read)).chain(hidden).collect()
}

/// A program or a script, with the package or the toolchain that it is part of.
pub(crate) fn of_program(program: &Path, home: &Path) -> Vec<PathBuf> {
    let Ok(real) = program.canonicalize() else { return Vec::new() };
    // Its dependencies are beside it, or further up.
    let modules = real.ancestors().filter(|it| it.ends_with("node_modules")).last();
    let around = match (modules, real.parent()) {
        (Some(modules), _) => vec![modules.to_owned()],
        (None, Some(folder)) => beside(folder, home),
        (None, None) => Vec::new(),
    };
    let mut paths = vec![program.to_owned()];
    paths.extend(around.into_iter().filter(|path| is_safe_to_admit(path, home)));
    paths
}

/// What belongs with `folder`, if that is a `bin`. Its whole parent could be one of the user's
/// projects, so that is taken only if it is plainly a toolchain.
fn beside(folder: &Path, home: &Path) -> Vec<PathBuf> {
    let is_bin = folder.ends_with("bin") || folder.ends_with("sbin");
    let Some(prefix) = folder.parent().filter(|it| is_bin && is_safe_to_admit(it, home)) else {
        return Vec::new();
    };
    if prefix == home.join(".local") {
        // Its `share` has the data of every program that the user runs.
        return vec![prefix.join("lib"), prefix.join("libexec")];
    }
    if TOOLCHAIN_SIGNS.iter().any(|sign| prefix.join(sign).exists()) {
        return vec![prefix.to_owned()];
    }
    let more: &[&str] = match prefix.join("Cellar").is_dir() {
        true => &IN_HOMEBREW,
        // In a checkout, `lib` is the user's own code.
        false if prefix.join(".git").exists() => return Vec::new(),
        false => &[],
    };
    let parts = BESIDE_BIN.iter().chain(more).map(|name| prefix.join(name));
    parts.chain([folder.to_owned()]).collect()
}

/// A stray entry of `PATH` must not open the whole home, or a folder that all programs share.
fn is_safe_to_admit(path: &Path, home: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let shared = [home, Path::new("/tmp"), Path::new("/var/tmp"), Path::new("/run/user")];
    path.is_absolute() && path.exists() && !shared.iter().any(|it| real(it).starts_with(real(path)))
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn toolchains_are_found_and_the_data_beside_them_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let wanted = "\
            .rustup/settings.toml .cargo/bin/cargo .nvm/alias/default .pyenv/versions/3/bin/python \
            .local/share/mise/installs/go .asdf/shims/ruby .local/share/uv/python/3/bin/python \
            .local/lib/python3/a.py brew/Cellar/jq/bin/jq brew/opt/jq jdk/conf/a bin/mine \
            npm/lib/node_modules/other/index.js project/bin/tool tools/run";
        let unwanted = "\
            .cargo/credentials.toml .local/share/keyrings/login brew/var/postgres/data lib/diary \
            project/.env project/src/main.rs Documents/tax tools/.envrc tools/.git/config \
            tools/client/.env project/.git/config project/lib/code.rb";
        let more = "jdk/lib/modules jdk/bin/java brew/bin/brew npm/lib/node_modules/cli/cli.js";
        for file in [wanted, unwanted, more].into_iter().flat_map(str::split_whitespace) {
            fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
            fs::write(home.join(file), "").unwrap();
        }
        fs::create_dir(home.join(".local/bin")).unwrap();
        symlink(home.join("npm/lib/node_modules/cli/cli.js"), home.join(".local/bin/cli")).unwrap();
        let on_path =
            ". .. .cargo/bin .local/bin brew/bin jdk/bin bin project/bin tools".split(' ');
        let path = env::join_paths(on_path.map(|it| home.join(it))).unwrap();
        let rules = rules(&Environment::default().with("HOME", &home).with("PATH", path));

        let is_inside = |file: &str| {
            let around = rules.iter().filter(|(path, _)| home.join(file).starts_with(path));
            let nearest = around.max_by_key(|(path, _)| path.components().count());
            nearest.is_some_and(|(_, access)| *access == Access::Read)
        };
        wanted.split_whitespace().for_each(|file| assert!(is_inside(file), "{file}"));
        unwanted.split_whitespace().for_each(|file| assert!(!is_inside(file), "{file}"));
    }
}
