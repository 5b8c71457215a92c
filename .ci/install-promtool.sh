#!/usr/bin/env bash
# Installs Prometheus' promtool, unless it is there. Debian's package is only unpacked, as installing it starts a server.
set -euo pipefail

command -v promtool >/dev/null && exit
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
apt-get update -qq
apt-get -qq -o APT::Sandbox::User=root download prometheus
dpkg -x prometheus_*.deb .
install usr/bin/promtool /usr/local/bin/
