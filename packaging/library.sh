#!/usr/bin/env bash
# library.sh install BUILT: installs the libraries that cargo left in BUILT, the headers, and the pkg-config and CMake files.
# library.sh uninstall: removes them, on Linux and macOS.
# PREFIX, LIBDIR, INCLUDEDIR and DESTDIR say where. With RELOCATABLE set, the folders must be PREFIX's `lib` and `include`,
# and pkg-config's files find them from their own place, as CMake's always do.
set -euo pipefail
shopt -s extglob
umask 022
packaging=$(dirname "$0")
headers=$packaging/../include
version=$(sed -n 's/^#define ROOTMESH_VERSION "\(.*\)".*/\1/p' "$headers/rootmesh.h")
lib=${DESTDIR:-}${LIBDIR:?}
include=${DESTDIR:-}${INCLUDEDIR:?}
descriptions=(pkgconfig/rootmesh{,-static}.pc cmake/rootmesh/rootmeshConfig{,Version}.cmake)

if [[ $1 == uninstall ]]; then
    for header in "$headers"/*.h* "$headers"/rootmesh/*; do rm -f "$include/${header#"$headers"/}"; done
    for file in librootmesh{.a,-static.a,.so,.so.1,".so.1.$version",.dylib,.1.dylib} "${descriptions[@]}"; do
        rm -f "$lib/$file"
    done
    rmdir "$include/rootmesh" "$lib/cmake/rootmesh"
    exit
fi

built=$2
mkdir -p "$include/rootmesh" "$lib/pkgconfig" "$lib/cmake/rootmesh"
install -m 644 "$headers"/*.h* "$include"
install -m 644 "$headers"/rootmesh/* "$include/rootmesh"

# `shared`, `import` and `static` are paths from LIBDIR. The last two names are what follows a linker's -l.
soname='' import='' static=librootmesh.a needs='' link_shared=rootmesh link_static=rootmesh-static
if [[ -f $built/librootmesh.so ]]; then
    system=linux shared=librootmesh.so.1 soname=librootmesh.so.1
    install -m 755 "$built/librootmesh.so" "$lib/$shared.$version"
    ln -sf "$shared.$version" "$lib/$shared"
    ln -sf "$shared" "$lib/librootmesh.so"
    "$packaging/hide-sqlite.sh" "$built/$static" "$lib/$static"
    chmod 644 "$lib/$static"
    # A static link needs the system's SQLite if the shared library does.
    if [[ $("${READELF:-readelf}" -d "$lib/$shared") == *libsqlite3* ]]; then needs=sqlite3; fi
elif [[ -f $built/librootmesh.dylib ]]; then
    system=macos shared=librootmesh.1.dylib soname=@rpath/librootmesh.1.dylib
    install -m 755 "$built/librootmesh.dylib" "$lib/$shared"
    ln -sf "$shared" "$lib/librootmesh.dylib"
    install -m 644 "$built/$static" "$lib"
    if grep -q /libsqlite3.dylib "$lib/$shared"; then needs=sqlite3; fi
elif [[ -f $built/rootmesh.dll ]]; then
    system=windows shared=../bin/rootmesh.dll import=librootmesh.dll.a
    if [[ ! -f $built/$import ]]; then import=rootmesh.dll.lib static=rootmesh.lib link_shared=rootmesh.dll link_static=rootmesh; fi
    mkdir -p "$lib/../bin"
    install -m 755 "$built/rootmesh.dll" "$lib/$shared"
    install -m 644 "$built/$import" "$built/$static" "$lib"
else
    echo "$built has no shared library; build rootmesh-ffi for a target that has them" >&2 && exit 1
fi
if [[ $static == librootmesh.a ]]; then ln -sf "$static" "$lib/librootmesh-static.a"; fi
read -ra libraries <<<"$needs $(sed -n "s/^$system //p" "$packaging/system-libraries.txt")"
flags=("${libraries[@]/#/-l}")

# The path from one folder to another.
between() {
    local from to up=''
    from=$(cd "$1" && pwd)/ to=$(cd "$2" && pwd)/
    while [[ $to != "$from"* ]]; do from=${from%/*/}/ up+=../; done
    to=$up${to#"$from"}
    echo "${to%/}"
}

# A folder as pkg-config writes it: whole, and with its spaces escaped.
for_pkg_config() {
    local folder=$1
    [[ $folder == /* ]] || folder=$PWD/$folder
    folder=${folder//+(\/)//}
    printf '%s\n' "${folder%/}" | sed 's/[ #]/\\&/g'
}

if [[ -n ${RELOCATABLE:-} ]]; then
    prefix="\${pcfiledir}/../.." libdir="\${prefix}/lib" includedir="\${prefix}/include"
else
    prefix=$(for_pkg_config "${PREFIX:-/}") libdir=$(for_pkg_config "$LIBDIR") includedir=$(for_pkg_config "$INCLUDEDIR")
fi
# Each NAME@value becomes a command for sed.
substitutions=$(printf '%s\n' "VERSION@$version" "PREFIX@$prefix" "LIBDIR@$libdir" "INCLUDEDIR@$includedir" \
    "LIB_TO_INCLUDE@$(between "$lib" "$include")" "SHARED@$shared" "SONAME@$soname" "IMPORT@$import" "STATIC@$static" \
    "LINK_SHARED@$link_shared" "LINK_STATIC@$link_static" \
    "LINK_FLAGS@${flags[*]/#-l-/-}" "LINK_LIST@$(IFS=';' && echo "${libraries[*]}")" |
    sed -e 's/[\\&|]/\\&/g' -e 's/^\([A-Z_]*\)@\(.*\)/s|@\1@|\2|/')
for file in "${descriptions[@]}"; do
    sed "$substitutions" "$packaging/${file##*/}.in" >"$lib/$file"
    chmod 644 "$lib/$file"
done
