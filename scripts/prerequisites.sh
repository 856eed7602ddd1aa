# shellcheck shell=bash disable=SC2154 # ./dev sets root and target
# What ./dev needs. On Debian and Ubuntu it is installed; elsewhere it is named.

GITEA_VERSION=1.25.5
GLAB_VERSION=1.91.0
NTFY_VERSION=2.21.0
BUILD_PACKAGES=(build-essential ca-certificates git pkg-config)
APP_PACKAGES=(libwebkit2gtk-4.1-dev libayatana-appindicator3-dev librsvg2-dev libxdo-dev)
TEST_PACKAGES=(bubblewrap curl gh git-lfs openssh-client pre-commit procps python3-pytest python3-venv sqlite3 systemd)
DESKTOP_PACKAGES=(adwaita-icon-theme dbus dex dunst fonts-inter gnome-keyring libsecret-tools openbox
  webkit2gtk-driver wmctrl x11-utils xfce4-panel xvfb)

has() { command -v "$1" >/dev/null; }

has_apt() { [ "$(uname -s)" = Linux ] && has apt-get; }

has_app_libraries() { [ "$(uname -s)" != Linux ] || pkg-config --exists webkit2gtk-4.1 librsvg-2.0; }

give_up() {
  printf 'Missing: %s\n' "$@" >&2
  exit 1
}

install_packages() {
  local package missing=() as_root=()
  for package; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -x installed >/dev/null || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" != 0 ]; then
    has sudo || give_up "sudo. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# Enough to build everything but the tray app.
need_compilers() {
  local missing=()
  has cargo || missing+=("Rust 1.95 or later, from https://rustup.rs")
  has npm || missing+=("Node.js 20 or later, from https://nodejs.org")
  case $(uname -s) in
    Darwin)
      xcode-select --print-path >/dev/null 2>&1 ||
        missing+=("Apple's command line tools: run xcode-select --install")
      ;;
    MINGW* | MSYS* | CYGWIN*)
      [ -d "${SYSTEMDRIVE:-C:}/Program Files (x86)/Microsoft Visual Studio/Installer" ] ||
        missing+=("Visual Studio Build Tools, with 'Desktop development with C++'")
      [ -d "${SYSTEMDRIVE:-C:}/Program Files (x86)/Microsoft/EdgeWebView" ] ||
        missing+=("the WebView2 runtime: run winget install Microsoft.EdgeWebView2Runtime")
      ;;
  esac
  [ ${#missing[@]} -eq 0 ] || give_up "${missing[@]}"
  if has_apt; then install_packages "${BUILD_PACKAGES[@]}"; fi
}

# Enough to build the tray app too.
need_build_tools() {
  need_compilers
  if has_apt; then
    install_packages "${APP_PACKAGES[@]}"
  else
    has_app_libraries || give_up "your distribution's equivalents of: ${BUILD_PACKAGES[*]} ${APP_PACKAGES[*]}"
  fi
}

need_rust_linters() {
  { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || rustup component add rustfmt clippy
}

# Installs what the tests in the given folders of tests/e2e need. With no folder, it installs everything.
need_test_tools() {
  local folder
  has_apt || give_up "Debian or Ubuntu, which the end-to-end tests need. The other tests run with: ./dev check"
  [ $# -gt 0 ] || set -- full_stack
  install_packages "${TEST_PACKAGES[@]}"
  for folder; do
    [ "$folder" = core ] || install_node_packages "$root/tests/tools"
    case $folder in services | full_stack) install_gitea ;; esac
    case $folder in services | full_stack) install_ntfy ;; esac
    case $folder in services | full_stack) install_glab ;; esac
    case $folder in agents | runners | full_stack) install_node_packages "$root/tests/tools/agents" ;; esac
    case $folder in desktop | full_stack) install_packages "${APP_PACKAGES[@]}" "${DESKTOP_PACKAGES[@]}" ;; esac
  done
}

install_node_packages() {
  [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ] ||
    npm ci --prefix "$1" --include=dev --ignore-scripts --no-audit --no-fund
}

install_gitea() {
  [[ $("$target/tools/gitea/bin/gitea" --version 2>/dev/null) == *" $GITEA_VERSION "* ]] ||
    install_from_conda gitea "gitea==$GITEA_VERSION"
}

install_ntfy() {
  [[ $("$target/tools/ntfy/bin/ntfy" --help 2>/dev/null) == *"ntfy $NTFY_VERSION "* ]] ||
    install_from_conda ntfy "ntfy==$NTFY_VERSION"
}

install_glab() {
  compgen -G "$target/tools/glab/conda-meta/glab-$GLAB_VERSION-*" >/dev/null ||
    install_from_conda glab "glab==$GLAB_VERSION"
}

# What Debian lacks comes from conda-forge, into target/tools/NAME: by micromamba, or else by py-rattler.
install_from_conda() {
  local tools=$target/tools prefix=$target/tools/$1
  shift
  echo "Installing $*" >&2
  rm -rf "$prefix"
  if has micromamba; then
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@"
    return
  fi
  install_packages python3-venv
  /usr/bin/python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet py-rattler==0.30.0
  "$tools/python/bin/python" "$root/scripts/conda_install.py" "$prefix" "$@"
}
