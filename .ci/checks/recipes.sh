#!/usr/bin/env bash
# Runs everyday recipes under xargs or GNU parallel and under `rootmesh run`. The output, the files and whether the run
# failed must be the same.
# shellcheck disable=SC2016 # A recipe is expanded when it runs.
set -euo pipefail

source .ci/tools.sh
if [[ $(timeout 20 parallel --version 2>/dev/null) != GNU* ]] || ! perl -MText::CSV -e1 2>/dev/null; then
    from_debian parallel findutils libtext-csv-perl
fi
cargo build --quiet --workspace
rootmesh=$(realpath "${CARGO_TARGET_DIR:-target}/debug/rootmesh")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PARALLEL_HOME=$scratch SHELL=/bin/bash LC_ALL=C
unset PARALLEL

mkdir -p "$scratch/sample/in/deep.er"
(
    cd "$scratch/sample"
    for name in a.txt 'b c.txt' "it's.txt" '$(touch ran).txt' deep.er/d.tar.txt $'two\nlines.dat'; do
        printf 'pear\napple\n%s\n' "$name" >"in/$name"
    done
    seq 5 >five
    printf 'x\ny\n' >two
    printf 'name,size\nalpha, 1\nbeta gamma,22\n' >table.csv
    printf 'name\tpath\nalpha\tin/a.txt\nbeta\tin/b c.txt\n' >table.tsv
    printf '"a,b",1\n"say ""hi""",2\n' >quoted.csv
)

# In a recipe, `tool` is the one or the other, and `script` the same with what it needs to run a script.
attempt() { # SIDE RECIPE SHELL_FLAG COMMAND...
    local folder=$scratch/$1 recipe=$2 flag=$3
    shift 3
    local command=(timeout 20 "$@")
    rm -rf "$folder"
    cp -R "$scratch/sample" "$folder"
    # shellcheck disable=SC2317,SC2329 # The recipe calls these.
    (
        cd "$folder"
        tool() { "${command[@]}" "$@"; }
        script() { tool ${flag:+"$flag"} "$@"; }
        set +e
        eval "$recipe" >output 2>"$folder.errors" </dev/null
        case $? in 0) echo succeeded ;; 124) echo "$folder timed out" ;; *) echo failed ;; esac >status
    )
}

count=0 wrong=0
recipe() { # PEER RECIPE
    local peer=("$1")
    [[ $1 == xargs ]] || peer+=(--will-cite --keep-order)
    attempt theirs "$2" '' "${peer[@]}" &
    attempt ours "$2" --shell "$rootmesh" run
    wait
    count=$((count + 1))
    if ! diff -r "$scratch/theirs" "$scratch/ours" || [[ ! -s $scratch/theirs/output ]]; then
        echo "differs from $1, or prints nothing: $2"
        cat "$scratch/theirs.errors" "$scratch/ours.errors"
        wrong=$((wrong + 1))
    fi
}

recipe xargs 'find in -type f -print0 | sort -z | tool -0 -n1 -P1 sha256sum'
recipe xargs 'find in -type f -print0 | tool --null -r -P4 -n2 gzip -n && find in -name "*.gz" | wc -l'
recipe xargs 'printf "a b,,c" | tool -d , -n1 printf "[%s]"'
recipe xargs 'printf "a\tb c\t" | tool --delimiter="\t" --max-args=1 echo'
recipe xargs 'tool -a five -n2 echo pair'
recipe xargs 'tool --arg-file=five -L3 echo'
recipe xargs 'tool -a two -I @ find in -name a.txt -exec echo @ {} ";"'
recipe xargs 'tool -a two -I{} awk "BEGIN {print \"{}\", \"{.} {#}\"}"'
recipe xargs 'tool -a two -I{} echo again'
recipe xargs 'tool -a two -i cp five copy-{} && ls'
recipe xargs 'tool -a five --max-procs=0 -I % sh -c "echo % > %.out" && cat ./*.out'
recipe xargs 'tool -a two -t -n1 echo 2>&1 >/dev/null | grep ^echo'
recipe xargs 'tool --no-run-if-empty echo ran; echo nothing'
recipe xargs 'tool -a five -n1 expr 3 -'

recipe parallel 'tool wc -l ::: in/*.txt'
recipe parallel 'tool printf "%s:" {.} {/} {//} {/.} ::: in/*/* a.b/c /a .x a/.x.y a/ a/b/ / a//b ./a a. .. //a'
recipe parallel 'tool -j 200% cp {} {.}.bak ::: in/*.txt && ls in'
recipe parallel 'tool -j1 echo {#} {%} {} ::: a b c'
recipe parallel 'tool -j+1 echo {2}-{1} {-1} ::: a b ::: 1 2 3 :::: two'
recipe parallel 'tool -a two -a five echo'
recipe parallel 'tool echo ::: a b c :::+ 1 2 ::: x y; tool --link echo :::: two five'
recipe parallel 'tool --arg-sep ,, echo ::: ,, a b'
recipe parallel 'find in -type f -print0 | sort -z | tool -0 -P -1 cksum'
recipe parallel 'printf "a<>b c<>" | tool -d "<>" echo'
recipe parallel 'tool --colsep , -a table.csv echo {2}:{1}'
recipe parallel 'tool -C " +" printf "[%s]" <<<"a   b c"'
recipe parallel 'tool --header : --colsep "\t" cp {path} {name}-{path/.} :::: table.tsv && ls'
recipe parallel 'tool --header : echo {fruit} {n} ::: fruit fig plum ::: n 1 2'
recipe parallel 'tool --csv echo {2} {1} <quoted.csv'
recipe parallel 'tool -n2 echo {#} {} end <five; tool -N0 echo again <two'
recipe parallel 'tool -N2 echo {2} {1} ::: a b c d'
recipe parallel 'seq 10 | tool -j4 -X echo pic{}.jpg; seq 3 | tool -j1 -m echo a{}b'
recipe parallel 'seq 60000 | tool -X echo | tr " " "\n" | cksum'
recipe parallel 'tool -I @ echo {} @ ::: a'
recipe parallel 'tool -q printf "%s | %s\n" "a  b" ::: "c d"'
recipe parallel 'script "sort {} | head -n 2 > {.}.top" ::: in/*.txt && cat in/*.top'
recipe parallel 'twice() { echo "$1$1"; }; export -f twice; script twice ::: a "b c"'
recipe parallel 'script -j1 -X "echo x{}y | wc -w" ::: a "b c" d'
recipe parallel 'tool --dry-run mv {} old/{/.}.bak ::: in/*.txt; script --dry-run "wc < {}" ::: "b c"'
recipe parallel 'tool --tag head -n 2 ::: in/*.txt; tool --tagstring {#}:{/} wc -c ::: in/a.txt'
recipe parallel 'tool -k --line-buffer --tag seq ::: 3 2'
recipe parallel 'script --results out "echo {}; echo {#} >&2" ::: in/a.txt "b\c" ::: 1 2 && cat out/*/*/*/*/stdout'
recipe parallel 'tool --header : --results out echo ::: z 1 2 ::: a 3 && find out | sort'
recipe parallel 'script --retries 3 "echo >> {}.tries; wc -l < {}.tries; [ \$(wc -l < {}.tries) = {} ]" ::: 1 2 5'
recipe parallel 'script -j1 --halt=soon,fail=2 "echo {}; [ {} = 2 ]" <five'
recipe parallel 'tool -j1 --halt=now,success=1 grep -x {} five ::: 8 9 3 4'
recipe parallel 'tool --halt=now,fail=1 -j2 sleep ::: 15 never; echo $((!$?))'
recipe parallel 'tool --timeout 2 -j2 sleep ::: 15 0; echo $((!$?))'
recipe parallel 'tool --delay 0.1 --tmpdir . --bar echo ::: a b c'
recipe parallel 'tool -j1 --joblog log cat ::: in/*.txt absent; cut -f 1,2,5- log; rm log'
recipe parallel 'head -n 3 five | tool --joblog log echo; tool --joblog log --resume echo <five; wc -l <log; rm log'
recipe parallel 'tool --joblog log cat ::: two new; echo made >new; tool --jl log --resume-failed cat ::: two new; rm log'
# Each goes on from the log of the other.
recipe parallel 'timeout 20 parallel --joblog log wc -l ::: in/b*; tool --joblog log --resume wc -l ::: in/[bi]*; rm log'
recipe parallel 'tool --joblog log echo ::: a; timeout 20 parallel --joblog log --resume echo ::: a b; rm log'

echo "$count recipes, $wrong wrong"
((wrong == 0))
