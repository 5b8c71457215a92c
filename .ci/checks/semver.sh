#!/usr/bin/env bash
# The Rust API still offers all that the last release did. That release is the last commit to change .ci/last-release,
# unless an argument names another.
set -euo pipefail
source .ci/tools.sh

if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    echo "The last release is not in a shallow clone. Run: git fetch --unshallow" >&2
    exit 1
fi
release=${1:-$(git log -1 --format=%H -- .ci/last-release)}
git rev-parse --verify "${release:?no commit has .ci/last-release}^{commit}" >/dev/null
changed=()
for folder in mesh-core algorithms plugins lab sqlite cluster; do
    # A crate that the release lacks has nothing to keep.
    git cat-file -e "$release:$folder" 2>/dev/null || continue
    git diff --quiet "$release" -- "$folder/src" "$folder/Cargo.toml" ||
        changed+=(--package "rootmesh-${folder#mesh-}")
done
if ((${#changed[@]} == 0)); then
    echo "No library has changed since $release."
    exit
fi

PATH=$PATH:$tools/bin
if ! command -v cargo-semver-checks >/dev/null; then
    # Its own debug profile optimises its dependencies, which takes several times as long as it saves.
    cargo install --quiet --debug --locked --root "$tools" --config 'profile.dev.package."*".opt-level=0' cargo-semver-checks
fi
# Each crate and version would otherwise compile its dependencies anew.
export CARGO_BUILD_BUILD_DIR=$tools/build-semver
cargo semver-checks --baseline-rev "$release" --release-type minor --default-features "${changed[@]}"
