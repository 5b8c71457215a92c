#!/usr/bin/env bash
# Installs the C library in a temporary prefix and, outside the checkout, builds and runs what its users would.
# It uses the debug libraries; PROFILE=release takes the optimised ones.
set -euo pipefail
source .ci/tools.sh

if [[ $(command -v cmake g++ make pkg-config valgrind | wc -l) != 5 ]] || ! pkg-config --exists glib-2.0 sqlite3; then
    from_debian cmake g++ make pkg-config valgrind libglib2.0-dev libsqlite3-dev
fi

root=$PWD
tests=$root/tests/c
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
profile=${PROFILE:-dev}
# The packages that the tests were built with. Others would give the dependencies other features, and build them again.
cargo_flags=--workspace
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix
library=$prefix/lib/librootmesh.so.1
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

strict=(-Wall -Wextra -Werror -Wshadow -Wconversion)
sanitize=("-fsanitize=address,undefined" -fno-sanitize-recover=all)
run() { LD_LIBRARY_PATH=$prefix/lib timeout 120 "$@"; }
memcheck() { run valgrind -q --fair-sched=yes --leak-check=full --error-exitcode=1 "$@"; }

step "install"
make_here() { quietly make -C "$root" PROFILE="$profile" CARGO_FLAGS="$cargo_flags" CARGO_TARGET_DIR="$target" "$@"; }
make_here all
make_here install PREFIX="$prefix"
make_here install PREFIX="$prefix" DESTDIR="$work/staged"
diff -r "$prefix" "$work/staged$prefix"
make_here uninstall PREFIX="$prefix" DESTDIR="$work/staged"
test -z "$(find "$work/staged" ! -type d)"
# With `false` for cargo, an install fails exactly if it builds.
make_here install PREFIX="$prefix" CARGO=false
quietly make -C "$root" install PROFILE="$profile" CARGO_TARGET_DIR="$target" PREFIX="$prefix" CARGO=false
if make_here install PREFIX="$prefix" CARGO=false CARGO_FLAGS="--features cluster" >/dev/null; then
    echo "other flags did not build the library again"
    exit 1
fi
cd "$work"
read -ra shared <<<"$(pkg-config --cflags --libs rootmesh)"
read -ra static <<<"$(pkg-config --cflags --libs rootmesh-static)"

step "the first program"
cc -std=c99 -pedantic "${strict[@]}" "$ROOTMESH_SHARED/first-programs/client.c" "${shared[@]}" -o first
memcheck ./first

step "the ABI"
readelf -d "$library" >dynamic
grep -q 'SONAME.*\[librootmesh.so.1\]' dynamic
grep -q NODELETE dynamic
nm -D --defined-only --format=just-symbols "$library" | LC_ALL=C sort | diff "$tests/abi/symbols.txt" -
for header in "$tests/abi/v1" "$prefix/include"; do
    cc -std=c11 -pedantic "${strict[@]}" -I"$header" "$tests/abi/client.c" "$library" -o client
    run ./client
done
# C refuses a second declaration of a function, type or constant that differs from the first.
{
    echo '#include <rootmesh.h>'
    echo '#undef ROOTMESH_H'
    sed -e '/^typedef struct {/,/^}/d' -e '/define ROOTMESH_VERSION/d' "$tests/abi/v1/rootmesh.h"
} | cc -std=c11 -Werror -fsyntax-only -I"$prefix/include" -xc -

step "null pointers, in every function"
cc -fsyntax-only -aux-info prototypes -xc "$prefix/include/rootmesh.h"
sed -n 's/.* extern \(.*\)\b\(rootmesh_[a-z_]*\) (\(.*\));/\1|\2|\3/p' prototypes >functions
cut -d'|' -f2 functions | LC_ALL=C sort | diff "$tests/abi/symbols.txt" -
{
    echo '#include <assert.h>'
    echo '#include <rootmesh.h>'
    echo 'int main(void) {'
    awk -F'|' '$3 ~ /\*|_fn/ && $2 != "rootmesh_set_log" {
        gsub(/[^,]+/, "0", $3)
        print $1 ~ /^rootmesh_status/ ? "assert(" $2 "(" $3 ") == ROOTMESH_INVALID);" : $2 "(" $3 ");"
    }' functions
    echo '}'
} >nulls.c
cc "${strict[@]}" nulls.c "${shared[@]}" -o nulls
run ./nulls

step "the C and C++ tests, under AddressSanitizer"
g++ -std=c++17 -pedantic "${strict[@]}" "${sanitize[@]}" "$tests/wrapper.cpp" "${shared[@]}" -o wrapper &
compiling=$!
cc -shared -fPIC -I"$prefix/include" "$root/plugins/examples/valleys/valleys.c" -o libvalleys.so
cc -g "${strict[@]}" "${sanitize[@]}" "$tests"/api/*.c "${shared[@]}" -pthread -o api
quietly run ./api ./libvalleys.so
# Only a build without the sanitizer runs the tests that fork.
cc "${strict[@]}" "$tests"/api/*.c "${shared[@]}" -pthread -o api
quietly run ./api ./libvalleys.so
grep -q '^test .*fork' "$work/log"
wait "$compiling"
run ./wrapper ./libvalleys.so

step "the C++ thread pool, under AddressSanitizer and ThreadSanitizer"
# As one unit, so that the wrapper is compiled once.
printf '#include "%s"\n' "$tests"/pool/*.cpp >pool.cpp
g++ -std=c++17 -pedantic "${strict[@]}" "${sanitize[@]}" pool.cpp "${shared[@]}" -o pool &
compiling=$!
g++ -std=c++20 -pedantic "${strict[@]}" -fsanitize=thread pool.cpp "${shared[@]}" -o pool_threads
wait "$compiling"
quietly run ./pool
echo called_from_lib:librootmesh.so >suppressions
# Without address randomisation, which some kernels take further than ThreadSanitizer can bear.
TSAN_OPTIONS=suppressions=suppressions quietly run setarch -R ./pool_threads

step "the C++ daemon"
g++ -std=c++17 -pedantic "${strict[@]}" "${sanitize[@]}" "$root/examples/daemon/wordcount.cpp" \
    "${shared[@]}" -o wordcount
printf 'root leaf\nleaf\n' >words
mkfifo requests answers
LD_LIBRARY_PATH=$prefix/lib timeout 120 ./wordcount <requests >answers &
daemon=$!
exec {requests}>requests {answers}<answers
ask() { echo "$1" >&"$requests" && head -n 1 <&"$answers"; }
ask words | grep -Fx 'words: 2 lines, mostly "leaf"'
ask missing | grep -Fx 'missing: cannot open it: No such file or directory'
kill -TERM "$daemon"
wait "$daemon"
exec {requests}>&- {answers}<&-

step "a host with its own SQLite, shared or static, before or after us"
cc -c "${strict[@]}" -I"$prefix/include" "$tests/own_sqlite.c"
for ours in "${shared[*]}" "${static[*]}"; do
    for libraries in "-lsqlite3 $ours" "$ours -lsqlite3" "-l:libsqlite3.a $ours -lm" "$ours -l:libsqlite3.a -lm"; do
        read -ra link <<<"$libraries"
        cc own_sqlite.o "${link[@]}" -o own_sqlite
        run ./own_sqlite
    done
done

step "dlclose"
cc "${strict[@]}" -I"$prefix/include" "$tests/unload.c" -ldl -pthread -o unload
memcheck ./unload "$library"

step "the examples"
for source in "$root"/examples/c/*.c "$root"/examples/cpp/*.cpp; do
    if [[ $source == *.c ]]; then compiler=(cc -std=c99); else compiler=(g++ -std=c++17); fi
    "${compiler[@]}" -pedantic "${strict[@]}" -I"$prefix/include" -c "$source" -o example.o
    "${compiler[@]}" example.o "${shared[@]}" -fsanitize=address -o example
    run ./example >/dev/null
    if [[ $source == */hello.* ]]; then
        "${compiler[@]}" example.o "${static[@]}" -o example
        [[ $(ldd example) != *librootmesh* ]]
        memcheck ./example | grep -x MESH
    fi
done

step "CMake's FetchContent, on a git URL"
git init --quiet --bare --initial-branch main origin
git -C origin fetch --quiet --update-shallow "$root" HEAD:main
mkdir cpp_only c_only
block cmake "$root/docs/install.md" >cpp_only/CMakeLists.txt
cp "$root/examples/cpp/hello.cpp" cpp_only
cp "$tests/fetched.cmake" c_only/CMakeLists.txt
cp "$root/examples/c/hello.c" c_only
for project in cpp_only c_only; do
    # The clone gives the CMake files and headers. Cargo is sent to the checkout, which it has compiled already.
    quietly cmake -S "$project" -B "$project/build" --no-warn-unused-cli -DCMAKE_CXX_STANDARD=11 \
        -DROOTMESH_REPOSITORY="file://$work/origin" -DROOTMESH_TARGET_DIR="$target" -DROOTMESH_PROFILE="$profile" \
        -DROOTMESH_CARGO_FLAGS="$cargo_flags;--manifest-path;$root/Cargo.toml"
    quietly cmake --build "$project/build" --parallel 2
    for program in "$project"/build/hello*; do "$program" | grep -x MESH; done
done
cc own_sqlite.o c_only/build/_deps/rootmesh-build/librootmesh.a -lsqlite3 -lm -o own_sqlite
./own_sqlite

step "CMake, on the installed library"
mkdir probe
cp "$root/examples/c/hello.c" probe
cp "$tests/probe.cmake" probe/CMakeLists.txt
quietly cmake -S probe -B probe/build -DCMAKE_PREFIX_PATH="$prefix" -DVERSION="$(pkg-config --modversion rootmesh)"
quietly cmake --build probe/build
for program in probe/build/hello*; do "$program" | grep -x MESH; done

step "the benchmark compiles"
read -ra glib <<<"$(pkg-config --cflags --libs glib-2.0)"
cc -Wall -Wextra -Werror "$root/tests/benches/c_api.c" "${shared[@]}" "${glib[@]}" -o benchmark
