# shellcheck shell=bash
# Sets up Cargo to build for Windows with MinGW, and to run what it builds under Wine.
source .ci/platforms/rust.sh
needs_from_debian gcc-mingw-w64-x86-64-posix g++-mingw-w64-x86-64-posix wine wine64

windows=x86_64-pc-windows-gnu
windows_cc=x86_64-w64-mingw32-gcc-posix
export CC_x86_64_pc_windows_gnu=$windows_cc
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER=$windows_cc CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine

startup_objects() {
    local name
    for name in rsbegin rsend; do
        rustc --target "$windows" --emit obj "$1/library/rtstartup/$name.rs" -o "$name.o"
    done
}
add_std "$windows" startup_objects

# The overrides keep Wine from offering to download .NET and a browser, and from opening a debugger at a crash.
export WINEPREFIX=${WINEPREFIX:-$tools/wine} WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=d'
export LC_ALL=C.UTF-8 # Wine reads file names in the locale's encoding.
random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [[ ! -e $random ]]; then
    wineboot --init
    "$windows_cc" -shared -Wall -Wextra -Werror .ci/platforms/wine/random.c -o "$random"
fi
