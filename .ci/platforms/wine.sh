#!/usr/bin/env bash
# Builds the command and the C library for Windows with MinGW, and runs them under Wine as their users would.
# With --tests it then runs the test suite there too, and type-checks it for macOS and MSVC.
set -euo pipefail
source .ci/platforms/windows-tools.sh
needs_from_debian curl

root=$PWD
cargo build --quiet --locked --workspace --target "$windows"
built=$CARGO_TARGET_DIR/$windows/debug
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill -9; rm -rf "$work"' EXIT
mkdir "$work/files"
git ls-files -z mesh-core docs/images | xargs -0 cp --parents -t "$work/files"
cd "$work"
cp "$built"/rootmesh.{exe,dll} .

strict=(-Wall -Wextra -Werror -I"$root/include")
run() { timeout 300 wine "$@"; }
eventually() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never true: $*" >&2 && return 1; }
        sleep 0.2
    done
}

step "the main job"
"$windows_cc" "${strict[@]}" -municode "$root/.ci/platforms/wine/cksum.c" -o cksum.exe
for name in 'two words' "it's" 'a&b ^ %PATH%' 'größe 根'; do echo "$name" >"files/$name"; done
find files -type f | sort >names
run rootmesh.exe run --chaos -- ./cksum.exe {} <names 2>summary >sums || { cat summary && exit 1; }
xargs -d '\n' cksum <names | diff - sums
grep "^jobs: *$(wc -l <names) succeeded, 0 failed" summary
grep '^crashed: node' summary

step "elections, on threads, in the simulator and under the checker"
run rootmesh.exe elect chang-roberts --topology ring:8 --order worst --json | grep '"leader":1,.*"messages":36,'
run rootmesh.exe elect raft --topology complete:5 --crash leader@1000 --json | grep -o '"terms":\[{[^]]*},{'
run rootmesh.exe check peterson --topology ring:4 --every-order | grep '^ok: '

step "a plugin in C"
"$windows_cc" "${strict[@]}" -shared "$root/plugins/examples/valleys/valleys.c" -o valleys.dll
run rootmesh.exe elect valleys --plugin valleys.dll --topology ring:8 | grep '^leader  *1$'
run rootmesh.exe check valleys --plugin valleys.dll --topology ring:3 | grep '^ok: '

step "jobs in SQLite outlive a killed server, and its child does not"
"$windows_cc" "${strict[@]}" "$root/.ci/platforms/wine/hang.c" -o hang.exe
serve() { wine rootmesh.exe serve --listen 127.0.0.1:0 --store jobs.db --workers 1 --handler "sum=$1" >said & }
submit() { run rootmesh.exe jobs submit --store jobs.db --key "$1" "${@:2}" sum "$1"; }
deleted() { run cmd /c del "$1" >/dev/null 2>&1 || true; [[ ! -e $1 ]]; }
serve './hang.exe held'
eventually test -e jobs.db
for payload in root leaf worker; do submit "$payload" >/dev/null; done
eventually test -e held
if deleted held; then echo "the child ended too early" >&2 && exit 1; fi
kill -9 $!
wait $! 2>/dev/null || true
eventually deleted held
serve ./cksum.exe
succeeded() { [[ $(run rootmesh.exe jobs list --store jobs.db --state succeeded | grep -cw sum) == "$1" ]]; }
eventually succeeded 3
for payload in root leaf worker; do submit "$payload" --wait | diff <(printf %s "$payload" | cksum) -; done
succeeded 3
curl --silent --max-time 60 --data-binary web "$(grep -om 1 'http://[0-9.:]*' said)/jobs/sum" | diff <(printf web | cksum) -
kill -9 $!
wait $! 2>/dev/null || true

step "C and C++ programs, against the DLL"
mkdir examples
cd examples
cp ../rootmesh.dll .
for source in "$root"/examples/c/*.c "$root"/examples/cpp/*.cpp; do
    if [[ $source == *.c ]]; then compiler=("$windows_cc" -std=c99); else compiler=("${windows_cc/gcc/g++}" -std=c++17); fi
    name=$(basename "$source")
    # `-static` is for MinGW's own libraries.
    "${compiler[@]}" "${strict[@]}" "$source" "$built/librootmesh.dll.a" -lws2_32 -static -o "$name.exe"
    [[ $name != service.cpp ]] || continue # It runs `sort`, which Wine lacks.
    run "$name.exe" </dev/null | tr -d '\r' >"$name.txt"
    echo "$name passed"
done
diff <(echo MESH) hello.c.txt
diff <(printf 'MESH\n42\nnot a number: stoi\n') hello.cpp.txt

cd "$root"
if [[ ${1:-} == --tests ]]; then
    step "the test suite"
    .ci/checks/cross.sh --tests
    timeout 3600 cargo test --quiet --locked --workspace --target "$windows" --no-fail-fast --tests
else
    step "commands and worker processes"
    timeout 900 cargo test --quiet --locked --workspace --target "$windows" --test windows
fi
