#!/usr/bin/env bash
# Installs what the JavaScript checks need, unless it is there. With the argument `chromium`, the browser too.
set -euo pipefail
cd "$(dirname "$0")"

packages=()
command -v npm >/dev/null || packages+=(nodejs npm)
if [[ ${1:-} == chromium ]] && ! command -v "${CHROMIUM:-chromium}" >/dev/null; then
    packages+=(chromium fonts-dejavu-core)
fi
if ((${#packages[@]})); then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
fi
[[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund
