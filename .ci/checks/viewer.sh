#!/usr/bin/env bash
# Drives the trace viewer in headless Chromium.
set -euo pipefail

tests/browser/install.sh chromium
cargo build --workspace --bin rootmesh
node --test --test-concurrency 1 tests/browser/viewer*.test.js
