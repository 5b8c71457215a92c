#!/usr/bin/env bash
# The book builds, holds every page, and has no link that leads nowhere.
set -euo pipefail
source .ci/tools.sh

PATH=$(from_conda_forge mdbook=0.5)/bin:$(from_conda_forge lychee=0.23)/bin:$PATH
book/build.sh
for page in docs/*.md; do
    grep -qF "($page)" book/SUMMARY.md || { echo "book/SUMMARY.md lacks $page" >&2 && exit 1; }
done
lychee --offline --include-fragments --no-progress --exclude-path '404\.html' --root-dir "$PWD/target/book" 'target/book/**/*.html'
