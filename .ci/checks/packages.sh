#!/usr/bin/env bash
# Uses Rootmesh from outside the checkout: from its packages, from a git URL, and through `cargo install`.
set -euo pipefail

repository=$PWD
CARGO_TARGET_DIR=$(realpath "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR CARGO_TERM_QUIET=true RUST_BACKTRACE=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Makes a crate in the current folder out of the Rust host's first program, with dependencies as `locate` says.
host_crate() {
    mkdir src
    cp "$ROOTMESH_SHARED/first-programs/host.rs" src/main.rs
    cp "$repository/Cargo.lock" .
    printf '[package]\nname = "host"\nedition = "2024"\n\n[dependencies]\n' >Cargo.toml
    printf 'rootmesh-%s = %s\n' core "$1" algorithms "$1" >>Cargo.toml
}

# `cargo package` would verify each package in a cold build of its own. One workspace of them all shares the work.
rm -f "$CARGO_TARGET_DIR"/package/*.crate
cargo package --workspace --exclude rootmesh-tests --exclude exported --exclude yo-yo --no-verify --allow-dirty
mkdir "$scratch/packages" && cd "$scratch/packages"
host_crate '"0.1"'
printf '\n[workspace]\nmembers = ["rootmesh-*"]\n\n[patch.crates-io]\n' >>Cargo.toml
for package in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzmf "$package"
    folder=$(basename "$package" .crate)
    test -f "$folder/LICENSE-MIT" -a -f "$folder/LICENSE-APACHE"
    echo "${folder%-*} = { path = \"$folder\" }" >>Cargo.toml
done
cargo check --workspace
cargo run --package host 2>"$scratch/log" || { cat "$scratch/log" && exit 1; }

# A service's first program, on those packages too.
mkdir examples
cp "$ROOTMESH_SHARED/first-programs/service.rs" examples
cat >>Cargo.toml <<'END'

[dev-dependencies]
rootmesh-sqlite = "0.1"
serde = { version = "1", features = ["derive"] }
tempfile = "3"
tokio = { version = "1", features = ["macros", "rt-multi-thread", "time"] }
END
cargo run --package host --example service

mkdir "$scratch/git" && cd "$scratch/git"
host_crate "{ git = \"file://$repository\" }"
cargo run 2>"$scratch/log" || { cat "$scratch/log" && exit 1; }

cargo install --debug --locked --git "file://$repository" --root "$scratch/installed" rootmesh-cli
echo installed | "$scratch/installed/bin/rootmesh" run -- echo | grep -x installed
