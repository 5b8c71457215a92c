#!/usr/bin/env bash
# Follows the Rust and the C tutorial outside the checkout. plugins.sh follows the third.
set -euo pipefail
source .ci/tools.sh

needs_from_debian cmake g++ jq make pkg-config
repository=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unpacked=$scratch/rootmesh
mkdir "$scratch/rust" "$scratch/c" "$unpacked"
archive=$(PROFILE=dev packaging/archive.sh)
tar -xzf "$archive" -C "$unpacked" --strip-components 1

cd "$scratch/c"
ROOTMESH=$unpacked timeout 300 "$repository/.ci/follow.sh" "$repository/docs/tutorial-c.md"

# The project gets a `target` of its own, but shares the dependencies that are built already.
cd "$scratch/rust"
unset CARGO_TARGET_DIR
PATH=$unpacked/bin:$PATH CARGO_BUILD_BUILD_DIR=$target ROOTMESH=$repository \
    timeout 900 "$repository/.ci/follow.sh" "$repository/docs/tutorial-rust.md"
