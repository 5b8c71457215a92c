#!/usr/bin/env bash
# Runs the tests of the core for aarch64 Linux, under QEMU's user-mode emulator.
set -euo pipefail
source .ci/platforms/rust.sh
needs_from_debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu'

cargo test --locked --no-fail-fast --target aarch64-unknown-linux-gnu --package rootmesh-core --package rootmesh-tests \
    --lib --test mesh --test elections "$@"
