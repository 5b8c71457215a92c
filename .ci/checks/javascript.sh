#!/usr/bin/env bash
# Lints all JavaScript, and checks the JSDoc types of what is under a crate's src/.
set -euo pipefail

tests/browser/install.sh
tools=tests/browser/node_modules/.bin
git ls-files -z '*.js' | xargs -0 "$tools/eslint" --config tests/browser/eslint.config.js --max-warnings 0
"$tools/tsc" --project tests/browser
