#!/usr/bin/env bash
# The README's first command, and a Rust host's first program, unchanged.
set -euo pipefail

git ls-files | cargo run --quiet --release -- run --chaos -- sha256sum {} | cmp - <(git ls-files -z | xargs -0 sha256sum)

trap 'rm -f tests/examples/first-host.rs' EXIT
mkdir -p tests/examples
ln -sf "$ROOTMESH_SHARED/first-programs/host.rs" tests/examples/first-host.rs
cargo build --quiet --workspace --example first-host
RUST_BACKTRACE=0 "${CARGO_TARGET_DIR:-target}/debug/examples/first-host"
