#!/usr/bin/env bash
# Runs the cluster's tests, its page of the manual and its C++ test against real NATS servers on loopback.
set -euo pipefail
source .ci/tools.sh

if ! command -v openssl >/dev/null || ! command -v g++ >/dev/null; then
    from_debian openssl g++
fi
NATS_SERVER=$(.ci/nats-server.sh)
export NATS_SERVER
"$NATS_SERVER" --version

# Fails unless some test ran.
passes() {
    local report
    report=$(cargo test --workspace "$@") || { echo "$report" && return 1; }
    grep "^test result: ok. [1-9]" <<<"$report"
}

# The tests mostly wait for leases and redeliveries, so more of them run at once than there are cores.
# With `custom-provider`, rustls picks no provider by itself, as in a host that has compiled in two.
passes --features rustls/custom-provider --test servers -- --ignored --test-threads 4

# The web front as a member.
.ci/install-promtool.sh
passes --test serve -- --ignored cluster::

work=$(mktemp -d)
"$NATS_SERVER" -js -a 127.0.0.1 -p -1 -sd "$work" --ports_file_dir "$work" --user worker --pass secret 2>"$work/log" &
server=$!
trap 'kill "$server"; wait "$server" || true; rm -rf "$work" tests/examples/readme-*.rs' EXIT
until address=$(grep -osh '127.0.0.1:[0-9]*' "$work"/*.ports); do
    kill -0 "$server" || { cat "$work/log" && exit 1; }
    sleep 0.05
done

features=(--features "rootmesh-tests/cluster,rootmesh-ffi/cluster")
export NATS_URL=nats://worker:secret@$address
passes "${features[@]}" --doc manual::cluster

# The README's program, with each of the lines that it has as comments. It keeps its file in the current folder.
for store in Sqlite Nats; do
    block rust README.md | sed -e "/$store::/s|// ||" -e "s|nats://localhost:4222|$NATS_URL|" >"tests/examples/readme-$store.rs"
    grep -q "^ *\.store(.*$store::" "tests/examples/readme-$store.rs"
    cargo build --quiet --workspace "${features[@]}" --example "readme-$store"
    program=$(realpath "${CARGO_TARGET_DIR:-target}/debug/examples/readme-$store")
    (cd "$work" && timeout 60 "$program") | grep -x "Hello, mesh"
done
test -s "$work/jobs.db"

cargo build --workspace "${features[@]}" --lib
cp "${CARGO_TARGET_DIR:-target}/debug/librootmesh.so" "$work/librootmesh.so.1"
strict=(-pedantic -Wall -Wextra -Werror -Wshadow -Wconversion -Iinclude)
gcc -std=c99 "${strict[@]}" -DROOTMESH_CLUSTER -fsyntax-only -xc include/rootmesh.h
for source in tests/c/cluster.cpp examples/cluster/member.cpp; do
    g++ -std=c++17 "${strict[@]}" -fsanitize=address "$source" "$work/librootmesh.so.1" -o "$work/test"
    LD_LIBRARY_PATH=$work timeout 120 "$work/test" "$address"
    echo "$(basename "$source") passed"
done
