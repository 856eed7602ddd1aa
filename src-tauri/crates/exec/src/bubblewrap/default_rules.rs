//! The path rules of every sandbox: a Linux machine's secrets are hidden, and its caches shared.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use nightjar_model::secrets::Secrets;

use crate::{
    command::{Access, PathRule},
    environment::Environment,
};

/// Sockets of the session bus, of SSH and GPG agents, of X and of Docker are in these.
const SHARED: [&str; 3] = ["/tmp", "/var/tmp", "/run"];
/// What name lookup and NixOS keep there.
const NEEDED: &str =
    "/etc/resolv.conf /run/systemd/resolve /run/nscd /run/current-system /run/opengl-driver";

const SECRETS_IN_HOME: &str = "\
    .ssh .gnupg .password-store .1password .pki .Xauthority .nightjar \
    .git-credentials .git-credential-cache .gcm .gitconfig .netrc .tea \
    .aws .azure .kube .docker .terraform.d .vault-token .pgpass .pypirc .gem/credentials \
    .cargo/credentials .cargo/credentials.toml .cache/git .cache/huggingface/token \
    .bash_history .zsh_history .mozilla .thunderbird .var/app snap";
const SECRETS_IN_CONFIG: &str = "\
    gh hub glab-cli tea github-copilot composer/auth.json git/credentials git/config gcloud op 1Password Bitwarden \
    google-chrome chromium BraveSoftware microsoft-edge mozilla Code";
const SECRETS_IN_DATA: &str = "keyrings kwalletd forgejo-cli fish/fish_history";
/// Variables that move one of those elsewhere.
const SECRETS_BY_VARIABLE: &str = "SSH_AUTH_SOCK XDG_RUNTIME_DIR XAUTHORITY GNUPGHOME GH_CONFIG_DIR PASSWORD_STORE_DIR KUBECONFIG NETRC";

/// A tool's own folder, and the caches in it.
const CACHES: [(&str, &str, &[&str]); 7] = [
    ("XDG_CACHE_HOME", "~/.cache", &[""]),
    ("npm_config_cache", "~/.npm", &[""]),
    ("CARGO_HOME", "~/.cargo", &["registry", "git"]),
    ("GOPATH", "~/go", &["pkg"]),
    ("GRADLE_USER_HOME", "~/.gradle", &["caches", "wrapper", "daemon", "native", ".tmp"]),
    ("BUN_INSTALL", "~/.bun", &["install/cache"]),
    ("PNPM_HOME", "~/.local/share/pnpm", &["store"]),
];
const OTHER_CACHES: &str = "\
    .m2/repository .nuget/packages .yarn/berry/cache .hex/packages \
    .local/share/uv/python .local/share/virtualenvs .local/state/pnpm";
/// Shell profiles. Each is hidden if it sets a secret.
const PROFILES: &str =
    ".profile .bash_profile .bashrc .zshenv .zprofile .zshrc .config/fish/config.fish";

pub(super) fn for_user(user: &Environment) -> Vec<PathRule> {
    let with = |access| move |path| (path, access);
    let shared = SHARED.map(PathBuf::from).map(with(Access::Hidden));
    let on_path = env::split_paths(user.get("PATH").unwrap_or_default());
    let is_shared = |folder: &PathBuf| {
        SHARED.iter().any(|it| folder.starts_with(it) && folder != Path::new(it))
    };
    let needed =
        below(PathBuf::new(), NEEDED).chain(on_path.filter(is_shared)).map(with(Access::Read));
    let caches = caches(user).into_iter().map(with(Access::Write));
    // Tools make folders in the home as they please.
    [(user.home(), Access::Throwaway)]
        .into_iter()
        .chain(shared)
        .chain(needed)
        .chain(caches)
        .chain(secrets(user).map(with(Access::Hidden)))
        .collect()
}

fn caches(user: &Environment) -> Vec<PathBuf> {
    // Without it, the home's throwaway copy would hold every download in memory.
    fs::create_dir_all(user.folder("XDG_CACHE_HOME", "~/.cache")).ok();
    let mut all: Vec<_> = below(user.home(), OTHER_CACHES).collect();
    for (variable, usual, caches) in CACHES {
        let tool = user.folder(variable, usual);
        if !tool.is_dir() {
            continue;
        }
        for cache in caches.iter().map(|cache| tool.join(cache)) {
            fs::create_dir_all(&cache).ok();
            all.push(cache);
        }
    }
    all
}

fn secrets(user: &Environment) -> impl Iterator<Item = PathBuf> {
    let socket =
        |address: &str| Some(address.split_once("unix:path=")?.1.split([',', ';']).next()?.into());
    let bus = user.get("DBUS_SESSION_BUS_ADDRESS").and_then(|address| socket(address.to_str()?));
    below(user.home(), SECRETS_IN_HOME)
        .chain(below(user.folder("XDG_CONFIG_HOME", "~/.config"), SECRETS_IN_CONFIG))
        .chain(below(user.folder("XDG_DATA_HOME", "~/.local/share"), SECRETS_IN_DATA))
        .chain(
            SECRETS_BY_VARIABLE
                .split_whitespace()
                .filter_map(|name| user.get(name))
                .map(Into::into),
        )
        .chain(bus)
        .chain(ssh_files(user))
        .chain(below(user.home(), PROFILES).filter(|profile| sets_a_secret(profile)))
}

fn sets_a_secret(profile: &Path) -> bool {
    let mut secrets = Secrets::default();
    secrets.consider_file(&fs::read_to_string(profile).unwrap_or_default());
    !secrets.is_empty()
}

/// The keys and agents that `~/.ssh/config` names, and what links in `~/.ssh` lead to.
fn ssh_files(user: &Environment) -> Vec<PathBuf> {
    let folder = user.home().join(".ssh");
    let settings = fs::read_to_string(folder.join("config")).unwrap_or_default();
    let named = settings.lines().filter_map(|line| {
        let (keyword, value) = line.trim().split_once([' ', '\t', '='])?;
        let path = value.trim_matches([' ', '\t', '=', '"']).replace("%d", "~");
        keyword.to_lowercase().starts_with("identity").then(|| user.resolve(&path, &user.home()))
    });
    let inside = fs::read_dir(&folder).into_iter().flatten().flatten().map(|it| it.path());
    named.chain(inside.filter(|path| path.is_symlink())).collect()
}

fn below(folder: PathBuf, names: &'static str) -> impl Iterator<Item = PathBuf> {
    names.split_whitespace().map(move |name| folder.join(name))
}
