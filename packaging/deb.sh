#!/usr/bin/env bash
# deb.sh [ARCHIVE]: makes a Debian package of a release archive, beside it, and prints its path. With no argument it builds
# the archive first. It needs dpkg-dev. The maintainer is DEBFULLNAME and DEBEMAIL, or else git's user.
set -euo pipefail
umask 022
fail() { echo "deb.sh: $*" >&2 && exit 1; }

packaging=$(realpath "$(dirname "$0")")
# shellcheck source=packaging/portable.sh
source "$packaging/portable.sh"
[[ $# == 0 || ($# == 1 && -f $1) ]] || fail "usage: deb.sh [ARCHIVE], where ARCHIVE is a file that archive.sh made"
command -v dpkg-architecture >/dev/null || fail "dpkg-architecture is missing; install dpkg-dev"
person=${DEBFULLNAME:-$(git -C "$packaging" config user.name)} || fail "no maintainer; set DEBFULLNAME or git's user.name"
address=${DEBEMAIL:-$(git -C "$packaging" config user.email)} || fail "no maintainer; set DEBEMAIL or git's user.email"
if [[ $address == *'<'* ]]; then maintainer=$address; else maintainer="$person <$address>"; fi
archive=${1:-$("$packaging/archive.sh")}
archive=$(realpath "$archive")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/rootmesh
mkdir -p "$tree"/{DEBIAN,usr}
tar --extract --no-same-owner --file "$archive" --strip-components 1 --directory "$tree/usr"
cd "$tree/usr"
[[ -f lib/librootmesh.so ]] || fail "$archive is not a Rootmesh archive for Linux"
version=$(sed -n 's/^Version: //p' lib/pkgconfig/rootmesh.pc)
homepage=$(sed -n 's/^repository = "\(.*\)"/\1/p' "$packaging/../Cargo.toml")

# dpkg-shlibdeps would ask for glibc 2.34 on a machine that has it, since libpthread's functions moved then.
glibc=$(needed_glibc .)
others=$(readelf --dynamic bin/rootmesh lib/librootmesh.so | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' |
    sed -E '/^(ld-|lib(c|dl|gcc_s|m|pthread|rt|util)\.so)/d')
[[ -z $others ]] || fail "the binaries also need $others; add that to Depends in $0"

# Debian's places.
lib=lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
mv lib libraries && mkdir lib && mv libraries "$lib"
chmod 644 "$lib/librootmesh.so"
sed -i -e 's|^prefix=.*|prefix=/usr|' -e "/^libdir=/s|/lib$|/$lib|" "$lib"/pkgconfig/*.pc
sed -i 's|/\.\./include"|/../../include"|' "$lib/cmake/rootmesh/rootmeshConfig.cmake"
mv share/zsh/{site-functions,vendor-completions}
install -D -m 644 "$packaging/debian/lintian-overrides" share/lintian/overrides/rootmesh
doc=share/doc/rootmesh
{ echo "Rootmesh comes from $homepage" && cat "$packaging/debian/copyright" "$doc/LICENSE-MIT"; } >"$doc/copyright"
mv "$doc"/{CHANGELOG.md,changelog}
cat >"$doc/changelog.Debian" <<END
rootmesh ($version-1) unstable; urgency=medium

  * The release archive of $version, as a package.

 -- $maintainer  $(date --rfc-email --reference "$archive")
END
gzip -9n share/man/man1/* "$doc"/changelog*

architecture=$(dpkg --print-architecture)
cd "$tree"
# Debian 10, which has glibc 2.28, calls libgcc-s1 libgcc1.
cat - "$packaging/debian/description" >DEBIAN/control <<END
Package: rootmesh
Version: $version-1
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du --summarize --apparent-size --block-size 1K usr | cut -f1)
Depends: libc6 (>= $glibc), libgcc-s1 | libgcc1
Section: devel
Priority: optional
Homepage: $homepage
END
echo 'activate-noawait ldconfig' >DEBIAN/triggers
echo "librootmesh 1 rootmesh (>= $version)" >DEBIAN/shlibs
find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums

package=$(dirname "$archive")/rootmesh_$version-1_$architecture.deb
# Ubuntu's default is zstd, which an older dpkg cannot read.
dpkg-deb --root-owner-group -Z"${DPKG_DEB_COMPRESSOR_TYPE:-xz}" --build . "$package" >/dev/null
echo "$package"
