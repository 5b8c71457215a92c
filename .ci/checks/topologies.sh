#!/usr/bin/env bash
# Reads published network files, and compares their figures with those that NetworkX computed.
set -euo pipefail

test -f "$ROOTMESH_SHARED/topologies/expected.json"
report=$(cargo test --workspace --test lab -- --ignored files::published::) || { echo "$report"; exit 1; }
grep "^test result: ok. 1 passed" <<<"$report"
