#!/usr/bin/env bash
# Every library and the command type-check for macOS and Windows, and pass Clippy there.
# With --tests, so does all that `cargo test --workspace` builds.
set -euo pipefail
source .ci/tools.sh
use_cross_rust

# Nothing is linked, so the C of two dependencies is left out. SQLite is told that the system has it, and an override
# takes the place of ring's build script.
export LIBSQLITE3_SYS_USE_PKG_CONFIG=1 SQLITE3_LIB_DIR=/nonexistent
ring=$(cargo pkgid ring)
ring=${ring##*@}

parts=(--exclude rootmesh-tests --all-features)
[[ ${1:-} != --tests ]] || parts=(--lib --bins --tests --examples)
targets=()
for target in aarch64-apple-darwin x86_64-pc-windows-msvc; do
    targets+=(--target "$target" --config "target.$target.ring_core_${ring//./_}_.rustc-link-lib=[]")
done
cargo clippy --quiet --locked --keep-going --target-dir "$tools/target-cross" "${targets[@]}" \
    --workspace "${parts[@]}" -- -D warnings
