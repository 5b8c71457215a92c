#!/usr/bin/env bash
# Has Prometheus' own parser read /metrics, and drives the dashboard in headless Chromium.
set -euo pipefail

.ci/install-promtool.sh
tests/browser/install.sh chromium
cargo test --workspace --test serve -- --ignored --exact nodes::prometheus_accepts_the_metrics
node --test tests/browser/dashboard.test.js
