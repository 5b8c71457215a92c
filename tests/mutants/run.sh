#!/usr/bin/env bash
# Removes each of the mesh's rules in turn from a copy of the source, and fails unless a test catches that.
#
#   tests/mutants/run.sh            every mutant in list.sh
#   tests/mutants/run.sh "rule 4"   those whose name holds this text
#   tests/mutants/run.sh --check    builds nothing, and only checks that each still applies
set -euo pipefail
cd "$(dirname "$0")/../.."

wanted=${1-}
work=$(realpath -m "${CARGO_TARGET_DIR:-target}/mutants")
mesh="mesh-core/src/mesh"
tried=0
faults=0
unset ROOTMESH_SEED
export ROOTMESH_SEEDS=10000 ROOTMESH_SCHEDULES=4000 RUST_BACKTRACE=0

# Builds the copy and runs TEST on it. Status 2 means that it did not build, and 124 that it hung.
run_test() {
    local command=(cargo test --quiet --manifest-path "$work/source/Cargo.toml" --target-dir "$work/target" -p rootmesh-core --lib)
    case $1 in
        simulation*) ;;
        orderings*) command+=(--features weak-memory) ;;
        *) command+=(--features model-check) ;;
    esac
    "${command[@]}" --no-run >"$work/log" 2>&1 || return 2
    timeout 900 "${command[@]}" -- "$1" --nocapture >"$work/log" 2>&1
}

# The simulator's verdict with its seed, or else the message of the first panic.
failure() {
    grep -m 1 '^ROOTMESH_SEED=' "$work/log" || grep -m 1 -A 1 'panicked at' "$work/log" | tail -n 1
}

report_fault() {
    echo "FAULT   $1: $2"
    faults=$((faults + 1))
}

# mutant NAME TEST FILE OLD NEW: with OLD replaced by NEW in FILE, TEST must fail.
mutant() {
    local name=$1 test=$2 file=$mesh/$3 old=$4 new=$5 text status=0
    [[ $wanted == --check || $name == *"$wanted"* ]] || return 0
    tried=$((tried + 1))
    text=$(<"$file")
    if [[ $text != *"$old"* || ${text#*"$old"} == *"$old"* ]]; then
        report_fault "$name" "$file must hold \`$old\` exactly once; bring tests/mutants/list.sh up to date"
        return
    fi
    [[ $wanted != --check ]] || return 0

    printf '%s\n' "${text%%"$old"*}$new${text#*"$old"}" >"$work/source/$file"
    run_test "$test" || status=$?
    printf '%s\n' "$text" >"$work/source/$file"
    case $status in
        0) report_fault "$name" "$test passes without it" ;;
        2) report_fault "$name" "it does not build: $(grep -m 1 '^error' "$work/log")" ;;
        124) report_fault "$name" "$test hangs" ;;
        *) if reason=$(failure); then echo "caught  $name: ${reason:0:120}"; else report_fault "$name" "$test died"; fi ;;
    esac
}

if [[ $wanted != --check ]]; then
    rm -rf "$work/source"
    mkdir -p "$work/source"
    git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents --target-directory "$work/source"
    cd "$work/source"
    for suite in simulation interleavings; do
        ROOTMESH_SEEDS=300 ROOTMESH_SCHEDULES=100 run_test $suite || { cat "$work/log"; echo "$suite fails unchanged"; exit 1; }
    done
fi
# shellcheck source=tests/mutants/list.sh
source tests/mutants/list.sh
echo "$tried mutants, $faults faults"
((tried > 0 && faults == 0))
