#!/usr/bin/env bash
# The example service finishes the workflows that it had accepted when it was killed.
set -euo pipefail

cargo build --quiet --workspace --example orders
work=$(mktemp -d)
trap 'kill -9 "$service" 2>/dev/null || true; rm -rf "$work"' EXIT
mkfifo "$work/address"

start() {
    "${CARGO_TARGET_DIR:-target}/debug/examples/orders" "$work/orders.db" 127.0.0.1:0 >"$work/address" &
    service=$!
    read -r url <"$work/address"
}

# Prints the id of the order's receipt.
order() {
    curl -sf -m 60 -X PUT -H 'Content-Type: application/json' -d "{\"cents\": $2}" "$url/orders/$1" | tr -dc 0-9
}

start
paid=$(order 17 250)
declined=$(order 18 99999)
kill -9 "$service"
wait "$service" 2>/dev/null || true

start
[[ $(order 17 250) == "$paid" ]]
curl -s -m 60 "$url/receipts/$paid" | grep -x 'Order 17: 250 cents paid.'
curl -s -m 60 "$url/receipts/$declined" | grep 'the card was declined'
