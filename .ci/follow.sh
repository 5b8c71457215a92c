#!/usr/bin/env bash
# Follows a tutorial in the current folder, as its reader would. A block whose first line is a comment with a file's name
# is saved as that file, an `sh` block is run, and each line of a `text` block must be in the output of the last one.
set -euo pipefail

page=$1
own=$(mktemp -d)
awk -v own="$own" '
    /^```/ && kind == "" { kind = substr($0, 4); lines = 0; end = ""; next }
    /^```/               { print end; kind = ""; next }
    kind == ""           { next }
    lines++ == 0 {
        if (kind == "sh")        { print "{"; end = "} >" own "/output 2>&1" }
        else if (kind == "text") { print "expect <<\\BLOCK"; end = "BLOCK" }
        else if ($1 ~ /^(\/\/|\/\*|#)$/) { print "cat >" $2 " <<\\BLOCK"; end = "BLOCK" }
    }
    end != "" { print }
' "$page" >"$own/steps"

expect() {
    local line
    while IFS= read -r line; do
        grep -qF -- "$line" "$own/output" || { echo "$page promises: $line" >&2 && return 1; }
    done
}

finish() {
    local status=$?
    ((status == 0)) || cat "$own/output" >&2
    jobs -p | xargs -r kill 2>/dev/null || true
    rm -rf "$own"
}
trap finish EXIT
# shellcheck source=/dev/null
source "$own/steps"
echo "${page##*/} was followed to its end."
