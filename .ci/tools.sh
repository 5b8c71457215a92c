# shellcheck shell=bash
# Where the checks keep the tools that they install. They outlast a checkout.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/rootmesh-ci

from_debian() {
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@" >/dev/null
}

# Installs a conda-forge package in a folder of its own, once, and prints that folder.
from_conda_forge() {
    local folder=$tools/${1/=/-}
    [[ -d $folder/conda-meta ]] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$1" >&2
    echo "$folder"
}

# block LANGUAGE PAGE: prints the page's code blocks in that language, and fails if it has none.
block() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside { print; found = 1 } END { exit !found }' "$2"
}
