#!/usr/bin/env bash
# Runs the web front's benchmark, with what it needs: wrk, and the command in a release build.
set -euo pipefail
cd "$(dirname "$0")/../.."

command -v wrk >/dev/null || { apt-get update -qq && apt-get install -qq -y wrk >/dev/null; }
cargo build --release
cargo bench -p rootmesh-tests --features bench --bench web -- "$@"
