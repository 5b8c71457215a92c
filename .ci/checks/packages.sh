#!/usr/bin/env bash
# Uses Rootmesh from outside the checkout: from its packages, from a git URL, and through `cargo install`.
set -euo pipefail

repository=$PWD
CARGO_TARGET_DIR=$(realpath "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR CARGO_TERM_QUIET=true RUST_BACKTRACE=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Makes a crate in the current folder out of the first programs of a Rust host and of a service. It finds Rootmesh where
# the argument says.
host_crate() {
    mkdir -p src/bin
    cp "$ROOTMESH_SHARED"/first-programs/{host,service}.rs src/bin
    cp "$repository/Cargo.lock" .
    cat >Cargo.toml <<END
[package]
name = "host"
edition = "2024"

[dependencies]
rootmesh-algorithms = $1
rootmesh-core = $1
rootmesh-sqlite = $1
serde = { version = "1", features = ["derive"] }
tempfile = "3"
tokio = { version = "1", features = ["macros", "rt-multi-thread", "time"] }
END
}

run_programs() {
    for program in host service; do
        cargo run --package host --bin "$program" 2>"$scratch/log" || { cat "$scratch/log" && exit 1; }
    done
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
    grep -qx "# ${folder%-*}" "$folder/README.md"
    for key in repository keywords categories; do grep -q "^$key = " "$folder/Cargo.toml"; done
    echo "${folder%-*} = { path = \"$folder\" }" >>Cargo.toml
done
cargo check --workspace
run_programs

mkdir "$scratch/git" && cd "$scratch/git"
host_crate "{ git = \"file://$repository\" }"
run_programs

cargo install --debug --locked --git "file://$repository" --root "$scratch/installed" rootmesh-cli
echo installed | "$scratch/installed/bin/rootmesh" run -- echo | grep -x installed
