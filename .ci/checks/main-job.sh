#!/usr/bin/env bash
# The README's first command, on a debug build, and a Rust host's first program, unchanged.
set -euo pipefail

built=${CARGO_TARGET_DIR:-target}/debug
cargo build --quiet --workspace
git ls-files | "$built/rootmesh" run --chaos -- sha256sum {} | cmp - <(git ls-files -z | xargs -0 sha256sum)

trap 'rm -f tests/examples/first-host.rs' EXIT
mkdir -p tests/examples
ln -sf "$ROOTMESH_SHARED/first-programs/host.rs" tests/examples/first-host.rs
cargo build --quiet --workspace --example first-host
RUST_BACKTRACE=0 "$built/examples/first-host"
