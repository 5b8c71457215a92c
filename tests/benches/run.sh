#!/usr/bin/env bash
# Runs every benchmark beside its peers, and prints the ratios. It installs what they need from Debian and
# conda-forge.
#
#   tests/benches/run.sh                          all of them
#   tests/benches/run.sh --bench mesh             one file's
#   tests/benches/run.sh --bench mesh -- batches  those whose title holds this text
#   taskset -c 0-7 tests/benches/run.sh           on eight of the cores, and not on all
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

if ! command -v wrk >/dev/null || ! pkg-config --exists glib-2.0; then
    from_debian wrk pkg-config libglib2.0-dev
fi
NATS_SERVER=$(.ci/nats-server.sh)
export NATS_SERVER
cargo build --release
(($#)) || set -- --bench '*'
if [[ $* == *'*'* || $* == *sqlite* ]]; then
    target=$(realpath "${CARGO_TARGET_DIR:-target}")/queues
    for package in tests/benches/queues/*/Cargo.toml; do
        cargo build --release --locked --manifest-path "$package" --target-dir "$target"
    done
    export QUEUES=$target/release
fi
if [[ $* == *'*'* || $* == *batch* ]] && [[ ! -x /usr/bin/parallel || ! -x /usr/bin/time ]]; then
    from_debian parallel findutils time
fi
if [[ $* == *'*'* || $* == *c_api* ]]; then
    TASKFLOW=$(from_conda_forge taskflow=4.0.0)/include
    export TASKFLOW
fi
cargo bench --package rootmesh-tests --features bench,cluster "$@"
