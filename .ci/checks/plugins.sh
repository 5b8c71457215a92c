#!/usr/bin/env bash
# Outside the checkout: the election tutorial, each new project, and the C examples as C and as C++.
set -euo pipefail
source .ci/tools.sh

if ! command -v make >/dev/null || ! command -v c++ >/dev/null || ! command -v valgrind >/dev/null; then
    from_debian make g++ valgrind
fi
cargo build --quiet --workspace
repository=$PWD
export PATH="${CARGO_TARGET_DIR:-$repository/target}/debug:$PATH"
unset CARGO_TARGET_DIR
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A project's release build need not be optimised to show that it builds.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 RUSTFLAGS="-D warnings" CFLAGS="-O2 -Wall -Wextra -Werror -pedantic"
# The tutorial's planted bug leaves a variable unused.
CFLAGS="$CFLAGS -Wno-unused-variable" "$repository/.ci/follow.sh" "$repository/docs/tutorial-elections.md"
make --quiet --always-make -C my-ring
"$repository/.ci/follow.sh" "$repository/docs/plugins.md"

# The timed project in Rust, built where its dependencies already are. It is the same algorithm as the one in C.
rootmesh plugin new rust/my-vote --template timed >/dev/null
cp rust/my-vote/src/lib.rs rusty/src/lib.rs
cargo build --quiet --release --manifest-path rusty/Cargo.toml
in_rust=rusty/target/release/librusty.so
rootmesh check my-vote --plugin "$in_rust" --topology complete:3 --crashes 1 --restarts 1 | grep "^ok: "
terms_with() {
    rootmesh elect my-vote --plugin "$1" --topology complete:5 --faults random --seed 1 --json | grep -o '"terms":[^]]*'
}
rust_terms=$(terms_with "$in_rust")
[[ $rust_terms == "$(terms_with my-vote/libmy-vote.so)" ]]

# The macro refuses a profile in which it could not catch a panic.
if cargo rustc --quiet --release --manifest-path rusty/Cargo.toml -- -C panic=abort 2>abort.log; then
    echo "a plugin was built with panic=abort" >&2
    exit 1
fi
grep -m 1 "must catch its own panics" abort.log

ln -s "$repository/include" include
cp "$repository/plugins/examples/roll-call/roll_call.c" .
strict=(-Wall -Wextra -Werror -pedantic -I include)
cc -std=c99 "${strict[@]}" -shared -fPIC roll_call.c -o libroll_call.so
rootmesh elect roll-call --plugin libroll_call.so --topology ring:8 | grep "^leader  *1$"
echo '#include <rootmesh_plugin.h>' | c++ -std=c++17 "${strict[@]}" -fsyntax-only -x c++ -
# C++ warns of the optional entries that are left out.
c++ -std=c++20 "${strict[@]}" -Wno-missing-field-initializers -fvisibility=hidden -shared -fPIC -x c++ roll_call.c -o libcxx.so
rootmesh elect roll-call --plugin libcxx.so --topology ring:8 | grep "^leader  *1$"

# Each state that a plugin creates or copies is destroyed, and nothing is read out of bounds.
cc -std=c99 "${strict[@]}" -g -shared -fPIC "$repository/plugins/examples/valleys/valleys.c" -o libvalleys.so
valgrind --quiet --error-exitcode=9 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite \
    rootmesh check valleys --plugin libvalleys.so --topology ring:3 | grep "^ok: "
