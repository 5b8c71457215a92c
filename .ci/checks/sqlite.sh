#!/usr/bin/env bash
# The SQLite store's tests that mount a file system, which takes root.
set -euo pipefail

TMPDIR=$(mktemp -d)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT
unshare --mount cargo test --quiet --workspace --test sqlite -- --ignored disks:: | tee "$TMPDIR/log"
grep -q 'ok\. [1-9]' "$TMPDIR/log"
