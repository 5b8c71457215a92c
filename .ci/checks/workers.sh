#!/usr/bin/env bash
# Worker processes in C and Python.
set -euo pipefail

target=${CARGO_TARGET_DIR:-target}
cargo build --quiet --workspace --example survive --example ask
cc -O2 -Wall -Wextra -Werror examples/workers/decoder.c -o "$target/decoder"
"$target/debug/examples/survive" "$target/decoder" | grep -x "9980 decoded, 10 crashed, 5 timed out, 5 failed"

replies=$(printf 'straße\n\n\xff\nstill here\n' | "$target/debug/examples/ask" python3 examples/workers/upper.py)
[[ $replies == $'STRASSE\n\nerror: '*$'invalid start byte\nSTILL HERE' ]]
# A subprocess that prints, or reads, does not spoil the frames.
sed 's/^    try:/    os.system("echo noise; cat")\n&/' examples/workers/upper.py >"$target/noisy.py"
grep -q noise "$target/noisy.py"
[[ $(printf 'a\nb\n' | timeout 60 "$target/debug/examples/ask" python3 "$target/noisy.py") == $'A\nB' ]]
# It speaks the extended frames too.
replies=$(printf 'straße\n\xff\nstill here\n' |
    "$target/debug/examples/ask" --extended-frames python3 examples/workers/upper.py)
[[ $replies == $'STRASSE\nerror: '*$'invalid start byte\nSTILL HERE' ]]
# The manual shows this very program.
[[ $(<docs/handlers.md) == *"$(<examples/workers/upper.py)"* ]]
