# shellcheck shell=bash
# What makes a release run on other machines. The script that sources this gives it `fail`.

oldest_glibc=2.28

# portable_flags TRIPLE TARGET_DIR: sets the environment in which cargo builds for the oldest glibc, and leaves this
# machine's paths out of panic messages.
portable_flags() {
    local triple=$1 target=$2 rust_flags=() c_flags=() renames registries rename flag
    # Where several prefixes match, the last one wins.
    renames=("$PWD=." "$target=target" "$(rustc --print sysroot)=rust")
    registries=$(cargo metadata --locked --format-version 1 --filter-platform "$triple" | jq --raw-output '
        [.packages[] | select(.source).manifest_path | split("\\") | join("/") | split("/")[:-2] | join("/")] | unique[]')
    while read -r rename; do renames+=("${rename%$'\r'}=crates"); done <<<"$registries"
    for rename in "${renames[@]}"; do
        if [[ $triple == *-windows-* ]]; then rename=$(cygpath -w "${rename%=*}")=${rename##*=}; fi
        rust_flags+=("--remap-path-prefix=$rename")
        if [[ $triple != *-msvc ]]; then c_flags+=("-ffile-prefix-map=$rename"); fi
    done

    if [[ $triple == *-windows-* ]]; then
        # Otherwise the static library needs an import library that only the crate windows-targets has.
        rust_flags+=(--cfg=windows_raw_dylib)
    elif [[ $triple == *-linux-gnu ]]; then
        [[ -n ${SYSROOT:-} ]] || fetch_sysroot "${triple%%-*}" "$target/glibc-$oldest_glibc"
        c_flags+=("--sysroot=$SYSROOT")
        # Debian's gcc looks in the machine's own folders before the sysroot's, and its libgcc_s wants a newer glibc.
        old_glibc_flags=("--sysroot=$SYSROOT" "-B$SYSROOT/usr/lib64" "-L$SYSROOT/usr/lib64" "-Wl,--allow-shlib-undefined")
        for flag in "${old_glibc_flags[@]}"; do rust_flags+=("-Clink-arg=$flag"); done
    fi

    # Both forms keep a path with a space whole. Neither reaches build scripts, as long as cargo is given a --target.
    CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${rust_flags[*]}")
    export CARGO_ENCODED_RUSTFLAGS CARGO_PROFILE_RELEASE_STRIP=symbols CC_SHELL_ESCAPED_FLAGS=1
    if ((${#c_flags[@]})); then export "CFLAGS_${triple//-/_}=$(printf '%q ' "${c_flags[@]}")"; fi
}

# fetch_sysroot MACHINE FOLDER
fetch_sysroot() {
    SYSROOT=$2/$1-conda-linux-gnu/sysroot
    [[ -d $SYSROOT ]] ||
        micromamba create --quiet --yes --prefix "$2" --channel conda-forge "sysroot_linux-${1#x86_}=$oldest_glibc" >&2 ||
        fail "cannot fetch glibc $oldest_glibc; install micromamba, or set SYSROOT to a copy of conda-forge's sysroot"
}

# needed_glibc TREE: prints the newest version of glibc whose symbols the command or the shared library uses.
needed_glibc() {
    readelf --version-info "$1"/{bin/rootmesh,lib/librootmesh.so} | sed -n 's/.*Name: GLIBC_\([^ ]*\).*/\1/p' | sort -V | tail -n 1
}

# require_oldest_glibc TREE: fails if the command or a library needs more than that glibc has.
require_oldest_glibc() {
    local needed flags
    needed=$(needed_glibc "$1")
    printf '%s\n' "$needed" "$oldest_glibc" | sort -V -C ||
        fail "the binaries need glibc $needed; set SYSROOT to glibc $oldest_glibc, or unset it"
    # A function that the sysroot lacks has no version to give it away. Linking all of the library's code finds it.
    read -ra flags <<<"$(sed -n 's/^Libs.private://p' "$1/lib/pkgconfig/rootmesh.pc")"
    cc "${old_glibc_flags[@]}" -shared -Wl,-z,defs -Wl,--whole-archive "$1/lib/librootmesh.a" -Wl,--no-whole-archive \
        "${flags[@]}" -o "$1.linked" || fail "lib/librootmesh.a does not link with glibc $oldest_glibc"
}
