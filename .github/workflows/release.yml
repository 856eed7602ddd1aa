# A tag such as v0.2.0 builds the installers, and attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup update stable
      - name: The tag is the version
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Let bubblewrap make namespaces on this runner
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ./dev test
      - run: ./dev release-check

  package:
    strategy:
      matrix:
        include:
          # A package starts on its builder's glibc and later ones. Debian 12 is the oldest that packs relocations.
          - { system: ubuntu-latest, container: "rust:1-bookworm", kinds: deb }
          # The oldest with WebKitGTK 4.1.
          - { system: ubuntu-22.04, kinds: appimage }
          - { system: macos-latest, kinds: dmg }
          - { system: windows-latest, kinds: nsis }
    runs-on: ${{ matrix.system }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup update stable
      - run: ./dev package ${{ matrix.kinds }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.kinds }}
          if-no-files-found: error
          path: |
            target/release/bundle/*/*.deb
            target/release/bundle/*/*.AppImage
            target/release/bundle/*/*.dmg
            target/release/bundle/*/*.exe

  publish:
    needs: [check, package]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
      - run: find . -type f -exec gh release create "$GITHUB_REF_NAME" --draft --generate-notes {} +
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
