#!/usr/bin/env bash
# archive.sh [ARCHIVE]: uses a release archive as someone with no Rust would, and compares the Debian package with it.
# With no argument it packs the debug build into target/dist. An archive that is given must also work on glibc 2.28.
set -euo pipefail
source .ci/tools.sh

needs_from_debian cmake dpkg-dev g++ jq make pkg-config


root=$PWD
archive=${1:-$(PROFILE=dev packaging/archive.sh)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$archive" "$work/rootmesh.tar.gz"
if (($#)); then
    old_gcc=$(from_conda_forge gxx_impl_linux-64=8 sysroot_linux-64=2.28)
    sysroot=$old_gcc/x86_64-conda-linux-gnu/sysroot
fi
cd "$work"

step "unpack it, and move it to a path with a space"
mkdir unpacked path
tar -xzf rootmesh.tar.gz -C unpacked
prefix="$work/my tools"
mv unpacked/* "$prefix"
examples=$prefix/share/doc/rootmesh/examples
ln -s /usr/bin/* path
rm -f path/{cargo,rust}*
export PATH=$prefix/bin:$work/path PKG_CONFIG_PATH=$prefix/lib/pkgconfig

# main_job COMMAND...
main_job() {
    find "$examples" -type f | timeout 120 "$@" run --chaos -- sha256sum {} |
        cmp - <(find "$examples" -type f -exec sha256sum {} +)
}
step "the command"
main_job rootmesh
block sh "$root/cli/README.md" >readme.sh
quietly bash -euo pipefail readme.sh

step "man pages, completions and notices"
subcommands=$(rootmesh --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' | grep -vx help)
for subcommand in $subcommands; do test -s "$prefix/share/man/man1/rootmesh-$subcommand.1"; done
for script in bash-completion/completions/rootmesh zsh/site-functions/_rootmesh fish/vendor_completions.d/rootmesh.fish; do
    grep -q every-order "$prefix/share/$script"
done
# A crate of the cluster, and a notice from deep inside another.
grep -q '^======== async-nats ' "$prefix/share/doc/rootmesh/THIRD-PARTY.txt"
grep -q 'Unicode, Inc' "$prefix/share/doc/rootmesh/THIRD-PARTY.txt"

# link_all GCC_PREFIX FLAGS...: builds hello in C and C++, each shared and static, in the folder `linked`.
link_all() {
    local library flags
    mkdir -p linked
    for library in rootmesh rootmesh-static; do
        eval "flags=($(pkg-config --cflags --libs "$library"))"
        if [[ $library == rootmesh ]]; then
            "${1}gcc" "${@:2}" -std=c99 -c "$examples/c/hello.c" "${flags[@]}" -o c.o
            "${1}g++" "${@:2}" -std=c++17 -c "$examples/cpp/hello.cpp" "${flags[@]}" -o cpp.o
        fi
        "${1}gcc" "${@:2}" c.o "${flags[@]}" -o "linked/hello_c${library#rootmesh}"
        "${1}g++" "${@:2}" cpp.o "${flags[@]}" -o "linked/hello_cpp${library#rootmesh}"
    done
}
# says_mesh PROGRAM [LOADER...]: it runs, and needs the shared library unless its name says static.
says_mesh() {
    timeout 120 "${@:2}" "$1" | grep -x MESH >/dev/null
    if [[ $1 == *static ]]; then
        [[ $(readelf -d "$1") != *librootmesh* ]]
    else
        [[ $(readelf -d "$1") == *'[librootmesh.so.1]'* ]]
    fi
}

step "pkg-config"
link_all ""
for program in linked/*; do LD_LIBRARY_PATH=$prefix/lib says_mesh "$program"; done
block c "$root/ffi/README.md" >greet.c
eval "cc -Wall -Wextra -Werror greet.c $(pkg-config --cflags --libs rootmesh) -o greet"
LD_LIBRARY_PATH=$prefix/lib timeout 120 ./greet

step "CMake, whose targets must raise the C++ standard"
quietly cmake -S "$examples" -B build -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_STANDARD=11
quietly cmake --build build --parallel 2
for program in build/hello_{c,cpp}{,_static}; do says_mesh "$program"; done

step "the Debian package"
package=$(DEBFULLNAME=Check DEBEMAIL=check@example.org DPKG_DEB_COMPRESSOR_TYPE=none "$root/packaging/deb.sh" rootmesh.tar.gz)
dpkg-deb --extract "$package" debian
lib=lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
gunzip debian/usr/share/{man/man1/*,doc/rootmesh/changelog.gz}
# Each file's name and contents, but for those that name Debian's folders or that only Debian has.
contents() {
    find "$1" ! -type d ! -name '*.pc' ! -name rootmeshConfig.cmake ! -name copyright ! -name changelog.Debian.gz \
        ! -path '*/lintian/*' -exec cksum {} + | sed -e 's| /.*/| |' -e 's/ changelog$/ CHANGELOG.md/' | sort
}
diff <(contents "$prefix") <(contents "$work/debian")
read -ra flags <<<"$(PKG_CONFIG_SYSROOT_DIR=$work/debian PKG_CONFIG_PATH=debian/usr/$lib/pkgconfig pkg-config --cflags --libs rootmesh)"
cc greet.c "${flags[@]}" -o greet
quietly cmake -S "$examples" -B build -U rootmesh_DIR -DCMAKE_PREFIX_PATH="$work/debian/usr"
quietly cmake --build build --target hello_c
says_mesh build/hello_c

(($#)) || exit 0

step "no path of this machine"
if grep -rlF -e "$root/" -e "${CARGO_HOME:-$HOME/.cargo}/" -e "${RUSTUP_HOME:-$HOME/.rustup}/" "$prefix"/{bin,lib}; then exit 1; fi

step "the cluster's calls"
nm -D --defined-only "$prefix/lib/librootmesh.so" | grep ' rootmesh_cluster_' >/dev/null

step "glibc 2.28, with GCC 8"
[[ $(dpkg-deb --field "$package" Depends) == *'libc6 (>= 2.28)'* ]]
loader=("$sysroot/lib64/ld-2.28.so" --inhibit-cache --library-path "$sysroot/lib64:$old_gcc/lib:$prefix/lib")
main_job "${loader[@]}" "$prefix/bin/rootmesh"
link_all "$old_gcc/bin/x86_64-conda-linux-gnu-" -pthread
for program in linked/*; do says_mesh "$program" "${loader[@]}"; done
