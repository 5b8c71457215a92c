#!/usr/bin/env bash
# Every published crate compiles with the oldest Rust that it claims: rustup's if it has it, else conda-forge's.
set -euo pipefail
source .ci/tools.sh

version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
if grep -q "^$version" < <(rustup toolchain list 2>/dev/null); then
    bin=$(dirname "$(rustup which --toolchain "$version" rustc)")
else
    bin=$(from_conda_forge "rust=$version")/bin
fi
"$bin/rustc" --version | grep "^rustc $version"
host=$("$bin/rustc" --print host-tuple)
RUSTC=$bin/rustc "$bin/cargo" check --quiet --locked --all-features --target-dir "$tools/target-$version" \
    --config "target.$host.linker='cc'"
