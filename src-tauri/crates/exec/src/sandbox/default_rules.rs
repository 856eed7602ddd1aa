//! What is inside every sandbox: the system, the user's toolchains, and a home of its own.

use std::{
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use nightjar_files::folder::entries;

use super::toolchains;
use crate::{
    command::{Access, PathRule},
    environment::Environment,
    packages::{PackageFiles, private_caches},
    workspace::WorkspaceSpec,
};

const SYSTEM_ON_LINUX: &str = "\
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /etc/resolv.conf /sys \
    /nix/store /nix/var/nix/profiles /gnu/store /run/current-system /run/opengl-driver \
    /var/lib/ca-certificates /var/lib/gems /var/cache/fontconfig";
/// Not all of `/System`, because the disk with the user's data is mounted below it.
const SYSTEM_ON_MACOS: &str = "\
    /usr /bin /sbin /etc /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes \
    /Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Library/Fonts \
    /Applications/Xcode.app /var/db/timezone /var/db/dyld /var/db/xcode_select_link /var/select \
    /nix/store /nix/var/nix/profiles /run/current-system";

/// Kept out even when `sandbox_readable` or `sandbox_writable` names a folder around them.
const SECRETS_IN_HOME: &str = "\
    .ssh .gnupg .password-store .1password .pki .Xauthority .nightjar \
    .git-credentials .git-credential-cache .gcm .gitconfig .netrc .tea \
    .aws .azure .kube .docker .terraform.d .vault-token .pgpass .pypirc .gem/credentials \
    .cache/git .cache/huggingface/token .bash_history .zsh_history \
    .mozilla .thunderbird .var/app snap Library/Keychains";
const SECRETS_IN_CONFIG: &str = "\
    gh hub glab-cli tea github-copilot git/credentials git/config gcloud op 1Password Bitwarden \
    google-chrome chromium BraveSoftware microsoft-edge mozilla Code";
const SECRETS_IN_DATA: &str = "keyrings kwalletd forgejo-cli fish/fish_history";
const SECRETS_BY_VARIABLE: &str = "\
    SSH_AUTH_SOCK XDG_RUNTIME_DIR XAUTHORITY GNUPGHOME GH_CONFIG_DIR PASSWORD_STORE_DIR KUBECONFIG NETRC";

/// Makes the home and the caches that the rules name.
pub(super) fn prepare(spec: &WorkspaceSpec<'_>) -> io::Result<Vec<PathRule>> {
    let home = spec.user.home();
    let mut rules: Vec<_> = secrets(spec.user).map(|path| (path, Access::Hidden)).collect();
    rules.push((home.clone(), Access::Private(spec.folders.home())));
    rules.extend(read_only(spec.user));
    rules.extend(private_caches(&home, &spec.folders.packages)?);
    rules.extend(PackageFiles::read(spec.user).rules(spec.logins));
    Ok(rules)
}

/// The system and the toolchains.
pub(super) fn read_only(user: &Environment) -> Vec<PathRule> {
    let listed = if cfg!(target_os = "macos") { SYSTEM_ON_MACOS } else { SYSTEM_ON_LINUX };
    let system = below(PathBuf::new(), listed).chain(installed_in_opt(user));
    system.map(|path| (path, Access::Read)).chain(toolchains::rules(user)).collect()
}

/// People keep their own data in `/opt` too, so only what belongs to root counts as the system's.
fn installed_in_opt(user: &Environment) -> impl Iterator<Item = PathBuf> {
    let home = user.home();
    let is_roots = |path: &Path| path.metadata().is_ok_and(|it| it.uid() == 0);
    let is_user_root = nix::unistd::getuid().is_root();
    entries(Path::new("/opt"))
        .filter(move |it| !is_user_root && is_roots(it) && !home.starts_with(it))
}

fn secrets(user: &Environment) -> impl Iterator<Item = PathBuf> {
    let named = SECRETS_BY_VARIABLE.split_whitespace().filter_map(|name| user.get(name));
    below(user.home(), SECRETS_IN_HOME)
        .chain(below(user.folder("XDG_CONFIG_HOME", "~/.config"), SECRETS_IN_CONFIG))
        .chain(below(user.folder("XDG_DATA_HOME", "~/.local/share"), SECRETS_IN_DATA))
        .chain(named.map(Into::into))
}

fn below(folder: PathBuf, names: &'static str) -> impl Iterator<Item = PathBuf> {
    names.split_whitespace().map(move |name| folder.join(name))
}
