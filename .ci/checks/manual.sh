#!/usr/bin/env bash
# Runs the `sh` blocks of each page that use the command, in order, in an empty folder. The Rust blocks are doctests.
set -euo pipefail

cargo build --quiet --workspace
PATH="$(realpath "${CARGO_TARGET_DIR:-target}/debug"):$PATH"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The pages that build projects have checks of their own.
for page in README.md $(git ls-files 'docs/*.md' ':!docs/plugins.md' ':!docs/tutorial-*'); do
    folder=$scratch/$(basename "$page" .md)
    mkdir "$folder"
    awk '/^```/ { if (inside && block ~ /(^|[\n |])rootmesh [a-z-]/) printf "%s", block
                  inside = $0 == "```sh"; block = ""; next }
         inside { block = block $0 "\n" }' "$page" >"$folder.sh"
    (cd "$folder" && bash -eu "$folder.sh") >"$folder.log" 2>&1 || { echo "$page:" && cat "$folder.log" && exit 1; }
    echo "$page: $(grep -c 'rootmesh ' "$folder.sh" || true) commands ran"
done
