#!/usr/bin/env bash
# The rigs of tests/evidence.md: the simulator, the model checkers, the mutants' list, and two short soaks.
set -euo pipefail

report=$(ROOTMESH_SEEDS=10000 cargo test --quiet --workspace --lib simulation::the_mesh -- --nocapture) ||
    { echo "$report"; exit 1; }
grep "^10000 seeds" <<<"$report"

# With all features on, the simulator and shuttle's scenarios are left out, so they are linted here.
cargo clippy --quiet -p rootmesh-core --all-targets -- -D warnings
cargo clippy --quiet -p rootmesh-core --lib --profile test --features model-check -- -D warnings
cargo test --quiet -p rootmesh-core --lib --features model-check,tracing interleavings
cargo test --quiet -p rootmesh-core --test spans --features model-check,tracing
cargo test --quiet -p rootmesh-core --lib --features weak-memory,tracing orderings

tests/mutants/run.sh --check

cargo build --quiet --workspace --example soak
soak=${CARGO_TARGET_DIR:-target}/debug/examples/soak
"$soak" --jobs 500000 --deaths 1000
"$soak" --jobs 50000 --deaths 100 --nodes 1000
