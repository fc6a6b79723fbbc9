#!/usr/bin/env bash
# Sets Podman up to work with no registry and no network, then builds the images on a Debian base made here.
set -euo pipefail
tools=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$tools"
export CONTAINERS_CONF=$tools/containers.conf
cat > "$CONTAINERS_CONF" <<CONF
[engine]
runtime = "runc"
[containers]
netns = "none"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
CONF

if ! podman image exists localhost/leukoflow-test-base; then
    base=$(mktemp -d)
    debootstrap --variant=minbase --include=python3,python3-venv,procps bookworm "$base" > /dev/null
    rm -rf "$base"/var/cache/apt "$base"/var/lib/apt/lists "$base"/usr/share/{doc,locale,man}
    chmod 755 "$base"
    tar -C "$base" -c . | podman import --quiet - localhost/leukoflow-test-base
    rm -rf "$base"
fi
"${PYTHON:-python3}" "$root/containers/build.py" --engine podman --base localhost/leukoflow-test-base \
    --network=none --ulimit="nofile=4096:4096" --ulimit="nproc=4096:4096" "${@:2}"
