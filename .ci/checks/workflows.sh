#!/usr/bin/env bash
# Lints the workflows for GitHub Actions.
set -euo pipefail
source .ci/tools.sh

"$(from_conda_forge actionlint=1.7)/bin/actionlint" .github/workflows/*.yml
