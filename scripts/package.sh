# shellcheck shell=bash disable=SC2154 # ./dev sets root and target
# ./dev package: the installers, in target/release/bundle.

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
  local parts=$root/packaging/parts cli=$target/release/nightjar ending='' kinds=deb shell own='{}'
  case $(uname -s) in
    Darwin) kinds=dmg ;;
    MINGW* | MSYS* | CYGWIN*) kinds=nsis ending=.exe ;;
  esac
  cd "$root" || return
  need_build_tools
  install_node_packages "$root/packaging"
  build_release --bins
  mkdir -p "$parts"
  cp "$cli$ending" "$parts/nightjar-$(rustc --print host-tuple)$ending"
  for shell in bash fish zsh; do "$cli" completions $shell >"$parts/$shell"; done
  if has dpkg; then
    own="{\"bundle\": {\"linux\": {\"deb\": {\"depends\": [\"bubblewrap\", \"ca-certificates\", \"git\", \"libayatana-appindicator3-1\", \"libc6 (>= $(needed_glibc))\"]}}}}"
  fi
  packaging/node_modules/.bin/tauri bundle --ci --bundles "${1:-$kinds}" --config packaging/bundle.json --config "$own"
}

# The bundler names GTK and WebKit by itself.
needed_glibc() {
  objdump --private-headers "$target"/release/nightjar{,-app} | sed "s/GLIBC_ABI_DT_RELR/GLIBC_$PACKING_GLIBC/" |
    grep -oP 'GLIBC_\K[0-9.]+' | sort --version-sort | tail -n 1
}
