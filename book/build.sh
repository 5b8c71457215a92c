#!/usr/bin/env bash
# Builds the manual into target/book with mdBook, which `cargo install --locked mdbook` installs.
set -euo pipefail
cd "$(dirname "$0")/.."

book=$PWD/target/book
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# The pages, and the files that they link to, keep their places, so each link works in the repository and in the book.
mkdir "$stage/src"
git ls-files -z README.md CHANGELOG.md 'LICENSE-*' docs examples include plugins/examples tests/evidence.md \
    sqlite/src/file/schema.sql algorithms/src/raft.rs | tar --null -T - -cf - | tar -xf - -C "$stage/src"
cp book/SUMMARY.md "$stage/src"
cp book/book.toml book/wide.css "$stage"
mdbook build "$stage" --dest-dir "$book"
echo "Open $book/index.html"
