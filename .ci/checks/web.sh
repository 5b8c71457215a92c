#!/usr/bin/env bash
# Has Prometheus' own parser read /metrics, and drives the dashboard in headless Chromium.
set -euo pipefail

.ci/install-promtool.sh
tests/browser/install.sh chromium
report=$(cargo test --workspace --test serve -- --ignored prometheus_accepts) || { echo "$report"; exit 1; }
grep "^test result: ok. [1-9]" <<<"$report"
node --test tests/browser/dashboard*.test.js
