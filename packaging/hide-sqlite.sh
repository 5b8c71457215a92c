#!/bin/sh
# hide-sqlite.sh FROM TO: copies the static library, and renames the symbols of the SQLite that is bundled in it.
# A host that links its own SQLite would otherwise get ours, or we would get its. The shared library exports none.
set -eu

names=$2.names
trap 'rm -f "$names" "$names.all"' EXIT
"${READELF:-readelf}" --syms --wide "$1" >"$names.all"
awk '$5 != "LOCAL" && $7 != "UND" && $8 ~ /^sqlite3/ && !seen[$8]++ { print $8, "rootmesh_" $8 }' "$names.all" >"$names"
if [ -s "$names" ]; then
    "${OBJCOPY:-objcopy}" --redefine-syms="$names" "$1" "$2"
else
    cp "$1" "$2"
fi
