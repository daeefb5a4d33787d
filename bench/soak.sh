#!/bin/sh
# Runs the soak with a small disk of its own to fill, which only it can see. Linux only.
set -eu
SMALL_DISK=$(mktemp -d)
export SMALL_DISK
trap 'rmdir "$SMALL_DISK"' EXIT
unshare --map-root-user --mount sh -c \
  'mount -t tmpfs -o size=400m none "$SMALL_DISK" && exec npx vitest run --config bench/vitest.config.ts soak.bench'
