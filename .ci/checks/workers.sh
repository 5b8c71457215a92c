#!/usr/bin/env bash
# Worker processes in C and Python.
set -euo pipefail

target=${CARGO_TARGET_DIR:-target}
cargo build --quiet --workspace --example survive --example ask
cc -O2 -Wall -Wextra -Werror examples/workers/decoder.c -o "$target/decoder"
"$target/debug/examples/survive" "$target/decoder" | grep -x "9980 decoded, 10 crashed, 5 timed out, 5 failed"

replies=$(printf 'straße\n\n\xff\nstill here\n' | "$target/debug/examples/ask" python3 examples/workers/upper.py)
[[ $replies == $'STRASSE\n\nerror: '*$'invalid start byte\nSTILL HERE' ]]
# The manual shows this very program.
[[ $(<docs/handlers.md) == *"$(<examples/workers/upper.py)"* ]]
