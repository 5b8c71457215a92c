#!/usr/bin/env bash
# Holds every algorithm to the reference vectors, on threads and in the simulator.
set -euo pipefail

test -f "$ROOTMESH_SHARED/vectors.json"
report=$(cargo test --workspace --test elections -- --ignored vectors::) || { echo "$report"; exit 1; }
grep "^test result: ok. 1 passed" <<<"$report"
