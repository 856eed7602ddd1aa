# shellcheck shell=bash disable=SC2154 # ./dev sets root and target
# What tests/tools/with-engines needs: Docker, Podman, Kubernetes and an image with an agent. It is all
# unpacked into target/tools, so that no service is installed.

KUBERNETES_VERSION=1.34.3
ENGINE_PACKAGES=(conmon containerd containernetworking-plugins debootstrap docker.io
  golang-github-containers-common iproute2 iptables podman runc tini)

need_engines() {
  [ "$(id -u)" = 0 ] || give_up "root, which the container engines need"
  [ -d "$target/tools/engines/usr" ] || unpack_engines
  [ -x "$target/tools/kubernetes/bin/kubelet" ] ||
    install_from_conda kubernetes etcd kubernetes-{client,node,server}=="$KUBERNETES_VERSION"
  [ "$target/tools/agent-image.tar" -nt "$root/packaging/containers/agent.Dockerfile" ] || build_agent_image
}

unpack_engines() {
  local deb download=$target/tools/engines-download
  echo "Unpacking ${ENGINE_PACKAGES[*]}" >&2
  mkdir -p "$download/partial" "$download/files/usr/"{bin,lib,sbin}
  ln -sft "$download/files" usr/{bin,lib,sbin}
  apt-get update -qq
  apt-get install -qq --yes --download-only --reinstall --no-install-recommends \
    -o Dir::Cache::archives="$download" "${ENGINE_PACKAGES[@]}" >/dev/null
  for deb in "$download"/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar --extract --keep-directory-symlink --directory "$download/files"
  done
  mv "$download/files" "$target/tools/engines"
  rm -rf "$download"
}

# From the Dockerfile that the manual offers. The tests pull no image, so its base is made from Debian's packages.
build_agent_image() {
  local version base=$target/tools/base-image
  echo "Building the agent's image" >&2
  version=$(node --print "require('$root/tests/tools/agents/package.json').dependencies['@anthropic-ai/claude-code']")
  rm -rf "$base"
  # shellcheck disable=SC2016 # for the inner shell
  "$root/tests/tools/with-engines" --build bash -ec '
    debootstrap --variant=minbase --include=ca-certificates bookworm "$0" >/dev/null
    cp "$(readlink -f "$(command -v node)")" "$0/usr/local/bin/"
    cp -r "$(dirname "$(readlink -f "$(command -v npm)")")/.." "$0/usr/local/lib/npm"
    ln -s ../lib/npm/bin/npm-cli.js "$0/usr/local/bin/npm"
    cp /etc/ssl/certs/ca-certificates.crt "$0/etc/machine.crt"
    tar --create --directory "$0" . |
      podman import --quiet --change "ENV NODE_EXTRA_CA_CERTS=/etc/machine.crt" \
        --change "ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin" - localhost/base:1
    podman build --quiet --isolation chroot --network host --format docker --layers=false --tag localhost/agent:1 \
      --build-arg BASE=localhost/base:1 --build-arg AGENT="@anthropic-ai/claude-code@$1" \
      --file "$2/agent.Dockerfile" "$2"
    podman save --quiet --multi-image-archive --output "$0.tar" localhost/agent:1 localhost/base:1
  ' "$base" "$version" "$root/packaging/containers"
  mv "$base.tar" "$target/tools/agent-image.tar"
  rm -rf "$base"
}
