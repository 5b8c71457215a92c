# With no C++ compiler: asks for ranges around the installed VERSION, links the shared library by its target, and the
# static one through pkg-config.
cmake_minimum_required(VERSION 3.19)
project(probe C)

function(expect range wanted)
  unset(rootmesh_DIR CACHE)
  find_package(rootmesh ${range} QUIET)
  if(NOT rootmesh_FOUND EQUAL wanted)
    message(SEND_ERROR "for the range ${range}, found is ${rootmesh_FOUND}")
  endif()
endfunction()
expect(0.0.1...0.0.9 0)
expect(0.0.1...<${VERSION} 0)
expect(0.0.1...${VERSION} 1)
expect(${VERSION}...<999 1)
expect(998...999 0)

find_package(PkgConfig REQUIRED)
pkg_check_modules(STATIC REQUIRED IMPORTED_TARGET rootmesh-static)
add_executable(hello hello.c)
target_link_libraries(hello PkgConfig::STATIC)

unset(rootmesh_DIR CACHE)
find_package(rootmesh REQUIRED)
add_executable(hello_shared hello.c)
target_link_libraries(hello_shared rootmesh::rootmesh)
