#!/usr/bin/env bash
# Prints the path of a nats-server that is new enough: $NATS_SERVER if that is set, and otherwise Debian's, which it
# unpacks under target/ unless it is there. The argument is the Debian release: trixie (the default) has the oldest
# server that Rootmesh takes, and forky the newest.
#
#     NATS_SERVER=$(.ci/nats-server.sh)
#     "$NATS_SERVER" -js -a 127.0.0.1 -p -1 -sd DIR --ports_file_dir DIR    # its URL is then in DIR/*.ports
set -euo pipefail

if [[ -n ${NATS_SERVER:-} ]]; then
    command -v "$NATS_SERVER"
    exit
fi
release=${1:-trixie}
home=$(cd "$(dirname "$0")/.." && pwd)/target/nats-server/$release
if [[ ! -x $home/nats-server ]]; then
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    chmod 755 "$work"
    cd "$work"
    # The mirror is the one that this machine uses. Its own package lists are left as they are.
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' | awk '!/security/ && !n++ { print $1 }')
    echo "deb ${mirror:?apt knows no Debian mirror; set NATS_SERVER to a nats-server of 2.10.27 or later} $release main" >sources.list
    mkdir -p lists/partial
    apt=(apt-get -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=-
        -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work")
    { "${apt[@]}" update && "${apt[@]}" download nats-server; } >&2
    dpkg -x nats-server_*.deb .
    mkdir -p "$home"
    mv usr/sbin/nats-server "$home/"
fi
echo "$home/nats-server"
