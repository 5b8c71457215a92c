#!/usr/bin/env bash
# No published crate depends on anything copyleft.
set -euo pipefail
source .ci/tools.sh

if ! command -v cargo-deny >/dev/null; then
    PATH=$PATH:$(from_conda_forge cargo-deny=0.19)/bin
fi
cargo deny check licenses
