#!/usr/bin/env bash
# Builds the command statically with musl, and runs the main job with it.
set -euo pipefail
source .ci/platforms/rust.sh
needs_from_debian musl-tools g++ binutils file

target=x86_64-unknown-linux-musl
export CC_x86_64_unknown_linux_musl=musl-gcc CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_LINKER=cc

# What rustup ships with this target: musl itself, the objects that start a program, and LLVM's unwinder.
c_runtime() {
    local unwinder=$1/src/llvm-project/libunwind
    mkdir self-contained
    cd self-contained
    local flags=(-c -O1 -fPIC -funwind-tables -DNDEBUG -D_LIBUNWIND_IS_NATIVE_ONLY -I"$unwinder/include")
    musl-gcc "${flags[@]}" -fno-exceptions -fno-rtti "$unwinder/src/libunwind.cpp"
    musl-gcc "${flags[@]}" -fexceptions "$unwinder"/src/Unwind{Level1*.c,Registers*.S}
    ar rcs libunwind.a ./*.o
    rm ./*.o
    cp /usr/lib/x86_64-linux-musl/{libc.a,*crt*.o} "$(cc -print-file-name=crtbeginS.o)" "$(cc -print-file-name=crtendS.o)" .
}
add_std "$target" c_runtime

cargo build --quiet --locked --package rootmesh-cli --target "$target"
rootmesh=$CARGO_TARGET_DIR/$target/debug/rootmesh
file --brief "$rootmesh" | grep -E 'static(ally|-pie) linked'
git ls-files | "$rootmesh" run --chaos -- sha256sum {} | cmp - <(git ls-files -z | xargs -0 sha256sum)
