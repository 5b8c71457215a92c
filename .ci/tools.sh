# shellcheck shell=bash
# Where the checks keep the tools that they install. They outlast a checkout.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/rootmesh-ci

step() { echo "== $* (${SECONDS}s)"; }

# Shows what a command wrote only if it fails. That stays in the file `log` of the folder `$work`, which the caller makes.
quietly() { "$@" >"${work:?}/log" 2>&1 || { cat "$work/log"; return 1; }; }

from_debian() {
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@" >/dev/null
}

# As from_debian, unless every package is there already.
needs_from_debian() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) == "$#" ]] ||
        from_debian --no-install-recommends "$@"
}

# Installs conda-forge packages in a folder of their own, once, and prints that folder.
from_conda_forge() {
    local folder=$tools/${1/=/-}
    (($# == 1)) || folder+=-$(cksum <<<"$*" | cut -d' ' -f1)
    [[ -d $folder/conda-meta ]] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@" >&2
    echo "$folder"
}

# block LANGUAGE PAGE: prints the page's code blocks in that language, and fails if it has none.
block() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside { print; found = 1 } END { exit !found }' "$2"
}

# Puts first on the path a Rust that has the standard libraries of other systems, and the source to build more.
use_cross_rust() {
    local packages=(rust rust-src rust-std-{aarch64-apple-darwin,x86_64-pc-windows-msvc,aarch64-unknown-linux-gnu})
    PATH=$(from_conda_forge "${packages[@]/%/=1.94.0}")/bin:$PATH
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
}
