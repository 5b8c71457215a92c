#!/usr/bin/env bash
# The checker's state counts on searches too large for the ordinary tests.
set -euo pipefail

cargo build --quiet --workspace
check() { "${CARGO_TARGET_DIR:-target}/debug/rootmesh" check chang-roberts --fifo --json "$@"; }

check --topology ring:12 --ids "$(seq -s, 12)" --no-reduction --max-memory 90 | grep '"states":742912,'
check --topology ring:1000 --ids "$(seq -s, 1000)" | grep '"states":501501,'
