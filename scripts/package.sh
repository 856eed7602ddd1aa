# shellcheck shell=bash disable=SC2154 # ./dev sets root and target
# ./dev package: the installers, in target/release/bundle.

# It names no person, and its address reaches nobody. Set NIGHTJAR_MAINTAINER for a package that you publish.
MAINTAINER=${NIGHTJAR_MAINTAINER:-"Nightjar maintainers <nightjar@example.org>"}

# Packed relocations save 3 MB. The programs then need this glibc, so they are packed only on a system that has it.
PACKING_GLIBC=2.36

can_pack_relocations() {
  has dpkg && dpkg --compare-versions "$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)" ge $PACKING_GLIBC
}

# Smaller by the parts of SQLite that no query uses, by frame pointers, which shorten the unwind tables,
# and by folding twin functions where Rust links with LLD. Without the origin and the declared type of
# each column, a prepared statement also takes less memory.
build_release() {
  local flags="-Cforce-frame-pointers=yes -Clink-arg=-Wl,--icf=all"
  if can_pack_relocations; then flags+=" -Clink-arg=-Wl,-z,pack-relative-relocs"; fi
  LIBSQLITE3_FLAGS="-DSQLITE_OMIT_DECLTYPE $(printf -- '-USQLITE_ENABLE_%s ' COLUMN_METADATA DBSTAT_VTAB FTS3 FTS3_PARENTHESIS FTS5 RTREE)" \
  CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUSTFLAGS=$flags \
    cargo build --locked --release --package nightjar --package nightjar-app --package nightjar-relay "$@"
}

package() {
  local kind kinds=deb
  case $(uname -s) in
    Darwin) kinds=dmg ;;
    MINGW* | MSYS* | CYGWIN*) kinds=nsis ;;
  esac
  kinds=${1:-$kinds}
  cd "$root" || return
  need_build_tools
  build_release --bins
  for kind in ${kinds//,/ }; do
    if [ "$kind" = deb ]; then make_deb; else bundle_with_tauri "$kind"; fi
  done
}

bundle_with_tauri() {
  local ending=''
  case $(uname -s) in MINGW* | MSYS* | CYGWIN*) ending=.exe ;; esac
  install_node_packages "$root/packaging"
  mkdir -p packaging/parts
  cp "$target/release/nightjar$ending" "packaging/parts/nightjar-$(rustc --print host-tuple)$ending"
  packaging/node_modules/.bin/tauri bundle --ci --bundles "$1" --config packaging/bundle.json
}

# With dpkg's own tool, because Tauri's bundler cannot make a package that follows Debian's policy.
make_deb() (
  local out=$target/release/bundle/deb version architecture control
  local tree=$out/tree
  has dpkg-deb || give_up "dpkg-deb, which makes the .deb"
  version=$("$target/release/nightjar" --version | cut -d' ' -f2)
  architecture=$(dpkg --print-architecture)
  umask 022
  rm -rf "$out"
  lay_out_programs "$tree/usr"
  lay_out_documents "$tree/usr/share" "$version"

  install -D -t "$tree/DEBIAN" packaging/deb/post{inst,rm}
  (cd "$tree" && find usr -type f -print0 | sort --zero-terminated | xargs --null md5sum >DEBIAN/md5sums)
  control=$(<packaging/deb/control)
  control=${control/@VERSION@/$version}
  control=${control/@ARCHITECTURE@/$architecture}
  control=${control/@MAINTAINER@/"$MAINTAINER"}
  control=${control/@SIZE@/$(du -sk --apparent-size "$tree/usr" | cut -f1)}
  echo "${control/@GLIBC@/$(needed_glibc)}" >"$tree/DEBIAN/control"
  dpkg-deb --root-owner-group -Zxz --build "$tree" "$out/Nightjar_${version}_$architecture.deb"
  rm -r "$tree"
)

lay_out_programs() {
  local share=$1/share cli=$target/release/nightjar
  install -D -t "$1/bin" "$cli" "$cli-app"
  put packaging/deb/Nightjar.desktop "$share/applications/Nightjar.desktop"
  put icons/app.png "$share/icons/hicolor/256x256/apps/nightjar-app.png"
  put icons/app.svg "$share/icons/hicolor/scalable/apps/nightjar-app.svg"
  put packaging/deb/apparmor-profile "$share/nightjar/apparmor-profile"
  put packaging/deb/lintian-overrides "$share/lintian/overrides/nightjar"
  "$cli" completions bash | put /dev/stdin "$share/bash-completion/completions/nightjar"
  "$cli" completions fish | put /dev/stdin "$share/fish/vendor_completions.d/nightjar.fish"
  "$cli" completions zsh | put /dev/stdin "$share/zsh/vendor-completions/_nightjar"
}

# Takes the folder, and the version.
lay_out_documents() {
  local page pages=$1/man/man1 doc=$1/doc/nightjar
  put packaging/deb/nightjar-app.1 "$pages/nightjar-app.1"
  "$target/release/nightjar" man-pages "$pages"
  put CHANGELOG.md "$doc/NEWS"
  printf 'nightjar (%s) unstable; urgency=medium\n\n  * %s\n\n -- %s  %s\n' "$2" \
    "NEWS.gz lists the changes, and the steps to upgrade." "$MAINTAINER" "$(date --rfc-email)" >"$doc/changelog"
  gzip --best --no-name "$pages"/*.1 "$doc"/{NEWS,changelog}
  while read -r page; do put "docs/$page" "$doc/manual/$page"; done < <(find docs -type f -printf '%P\n')
  install -D -m 644 -t "$doc/examples" packaging/containers/*
}

put() { install -D -m 644 "$1" "$2"; }

needed_glibc() {
  objdump --private-headers "$target"/release/nightjar{,-app} | sed "s/GLIBC_ABI_DT_RELR/GLIBC_$PACKING_GLIBC/" |
    grep -oP 'GLIBC_\K[0-9.]+' | sort --version-sort | tail -n 1
}
