#!/usr/bin/env bash
# Runs the cluster's tests against real NATS servers, which they start on loopback.
set -euo pipefail

command -v openssl >/dev/null || { apt-get update -qq && apt-get install -qq -y openssl >/dev/null; }
NATS_SERVER=$(.ci/nats-server.sh)
export NATS_SERVER
"$NATS_SERVER" --version

# The tests mostly wait for leases and redeliveries, so more of them run at once than there are cores.
report=$(cargo test --workspace --test servers -- --ignored --test-threads 4) || { echo "$report"; exit 1; }
grep "^test result: ok. [1-9]" <<<"$report"

# The web front as a member.
.ci/install-promtool.sh
report=$(cargo test --workspace --test serve -- --ignored cluster::) || { echo "$report"; exit 1; }
grep "^test result: ok. [1-9]" <<<"$report"
