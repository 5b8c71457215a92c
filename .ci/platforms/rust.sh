# shellcheck shell=bash
# The Rust and the build folder that the scripts for other targets share.
source .ci/tools.sh
use_cross_rust
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}/platforms")
export CARGO_TARGET_DIR

# Builds a standard library that conda-forge lacks, once. COMMAND adds what else the target links: it runs in the
# library's folder, and its argument is the source of Rust.
add_std() { # TARGET COMMAND
    local sysroot work
    sysroot=$(rustc --print sysroot)
    local folder=$sysroot/lib/rustlib/$1/lib source=$sysroot/lib/rustlib/src/rust
    [[ ! -e $folder/complete ]] || return 0
    rm -rf "$folder"
    mkdir -p "$folder"
    work=$(mktemp -d)
    (
        export RUSTC_BOOTSTRAP=1 CARGO_INCREMENTAL=0 CARGO_PROFILE_RELEASE_OPT_LEVEL=1
        cd "$folder" || exit
        "$2" "$source"
        cargo init --quiet --lib --vcs none --name empty "$work"
        cd "$work" || exit
        cargo build --quiet --release --target "$1" --target-dir built -Zbuild-std=std,panic_abort,test
    )
    rm "$work/built/$1"/release/deps/libempty-*
    cp "$work/built/$1"/release/deps/*.rlib "$folder"
    rm -rf "$work"
    touch "$folder/complete"
}
