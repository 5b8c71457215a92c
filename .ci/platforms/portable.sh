#!/usr/bin/env bash
# Runs the whole test suite on Linux with the code that macOS uses in place of Linux's own system calls.
# Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/../.."

export RUSTFLAGS="${RUSTFLAGS:-} --cfg rootmesh_portable"
export RUSTDOCFLAGS="${RUSTDOCFLAGS:-} --cfg rootmesh_portable"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}/portable
cargo test --locked --workspace "$@"
