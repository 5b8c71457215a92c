#!/usr/bin/env bash
# Installs what the JavaScript checks need, unless it is there. With the argument `chromium`, the browser too.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=.ci/tools.sh
source ../../.ci/tools.sh

packages=()
command -v npm >/dev/null || packages+=(nodejs npm)
if [[ ${1:-} == chromium ]] && ! command -v "${CHROMIUM:-chromium}" >/dev/null; then
    packages+=(chromium fonts-dejavu-core)
fi
if ((${#packages[@]})); then
    from_debian --no-install-recommends "${packages[@]}"
fi
[[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund
