#!/usr/bin/env bash
# notices.sh TRIPLE: prints the licences and notices of every crate that goes into the command or the libraries.
set -euo pipefail
cd "$(dirname "$0")/.."
linked=$(cargo tree --locked --target "$1" --package rootmesh-cli --package rootmesh-ffi --features rootmesh-ffi/cluster \
    --edges normal,no-proc-macro --prefix none --format '{p}' | cut -d' ' -f1,2)

cat <<'END'
Rootmesh's binaries hold the Rust crates below, SQLite and the IANA time zone data (both in the public domain), and
Rust's standard library, whose notices are in THIRD-PARTY-RUST.html. A text that several crates have is given once.
END
cargo metadata --locked --format-version 1 --filter-platform "$1" --features rootmesh-ffi/cluster |
    jq --raw-output --arg linked "$linked" '
        ($linked | split("\n")) as $linked | .packages[] | select(.source)
        | "\(.name) v\(.version)" as $crate | select($linked | index([$crate]))
        | [$crate, .license, (.manifest_path | split("\\") | join("/") | rtrimstr("/Cargo.toml")), (.authors | join(", "))]
        | join("|")' |
    tr -d '\r' | while IFS='|' read -r crate licence folder authors; do
    printf 'crate|%s: %s\n' "$crate" "$licence"
    files=$(find "$folder" -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'copyright*' -o -iname 'notice*' \) \
        ! -name '*.rs' | LC_ALL=C sort)
    if [[ -n $files ]]; then
        while read -r file; do echo "file|${file#"$folder"/}|$file"; done <<<"$files"
    elif [[ $licence =~ ^(MIT|Apache-2.0)(\ OR\ .*)?$ ]]; then
        echo "line|Copyright ${authors:-its authors}. It has no licence file; LICENSE-MIT and LICENSE-APACHE have the terms."
    else
        echo "$crate has no licence file, and the archive has no text for $licence; add one in $0" >&2
        exit 1
    fi
done | awk -F'|' '
    $1 == "crate" { print "\n======== " $2; crate = $2; sub(/:.*/, "", crate) }
    $1 == "line" { print "\n" $2 }
    $1 == "file" {
        text = ""
        while ((getline line <$3) > 0) text = text line "\n"
        close($3)
        if (text in first) print "\n---- " $2 ": as " first[text]
        else { printf "\n---- %s\n\n%s", $2, text; first[text] = $2 " of " crate }
    }'
