#!/usr/bin/env bash
# archive.sh [OUTPUT_DIR]: builds the release archive for this system, by default in target/dist, and prints its path.
# It needs Rust and jq; on Linux also binutils, and micromamba or SYSROOT; on Windows Git Bash, and CMake for the zip.
# PROFILE=dev packs the workspace's debug build instead, which is for this machine only and lacks the cluster's C calls.
set -euo pipefail
umask 022
fail() { echo "archive.sh: $*" >&2 && exit 1; }
folder() { mkdir -p -- "$1" && cd -- "$1" && pwd; }

[[ $# -le 1 && ${1:-} != -* ]] || fail "usage: archive.sh [OUTPUT_DIR]"
command -v jq >/dev/null || fail "jq is missing; install it"
root=$(cd "$(dirname "$0")/.." && pwd)
target=$(folder "${CARGO_TARGET_DIR:-$root/target}")
output=$(folder "${1:-$target/dist}")
cd "$root"
source packaging/portable.sh

triple=$(rustc --print host-tuple)
name=rootmesh-$(cargo pkgid --package rootmesh-cli | sed 's/.*[#@]//')-$triple
profile=${PROFILE:-release}
case $profile in
release)
    portable_flags "$triple" "$target"
    # One after the other, since on Windows both write rootmesh.pdb.
    for kind in --lib --bins; do
        cargo build --locked --release --target "$triple" --target-dir "$target" "$kind" \
            --package rootmesh-cli --package rootmesh-ffi --features rootmesh-ffi/cluster
    done
    built=$target/$triple/release
    ;;
dev)
    cargo build --locked --workspace --target-dir "$target"
    built=$target/debug name+=-debug
    ;;
*) fail "PROFILE is $profile; use release or dev" ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/$name
share=$tree/share
doc=$share/doc/rootmesh
mkdir -p "$tree/bin" "$doc" "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}

rootmesh=$built/rootmesh
if [[ $triple == *-windows-* ]]; then rootmesh+=.exe; fi
install -m 755 "$rootmesh" "$tree/bin"
DESTDIR='' LIBDIR=$tree/lib INCLUDEDIR=$tree/include RELOCATABLE=1 packaging/library.sh install "$built"
"$rootmesh" completions bash >"$share/bash-completion/completions/rootmesh"
"$rootmesh" completions zsh >"$share/zsh/site-functions/_rootmesh"
"$rootmesh" completions fish >"$share/fish/vendor_completions.d/rootmesh.fish"
"$rootmesh" man "$share/man/man1"
cp -R README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs examples "$doc"
cp "$(rustc --print sysroot)/share/doc/rust/COPYRIGHT-library.html" "$doc/THIRD-PARTY-RUST.html"
packaging/notices.sh "$triple" >"$doc/THIRD-PARTY.txt"
chmod -R a+rX "$doc"

if [[ $triple == *-linux-* ]]; then
    # The standard library's debug sections and bitcode are large, and older linkers cannot read them.
    strip --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd "$tree/lib/librootmesh.a"
    if [[ $profile == release ]]; then require_oldest_glibc "$tree"; fi
fi

cd "$work"
if [[ $triple == *-windows-* ]]; then
    archive=$name.zip
    cmake -E tar cf "$archive" --format=zip "$name"
else
    archive=$name.tar.gz
    if [[ $triple == *-apple-* ]]; then owner=(--uid 0 --gid 0); else owner=(--owner=0 --group=0); fi
    if [[ $profile == release ]]; then level=-9; else level=-1; fi
    COPYFILE_DISABLE=1 tar "${owner[@]}" --numeric-owner -cf - "$name" | gzip "$level" >"$archive"
fi
mv "$archive" "$output"
echo "$output/$archive"
