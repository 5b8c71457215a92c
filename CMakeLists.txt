# For FetchContent and add_subdirectory: builds the C library with cargo, and defines rootmesh::rootmesh and
# rootmesh::static as the installed package does. To install, use `make install`.
cmake_minimum_required(VERSION 3.19)
project(rootmesh LANGUAGES NONE)

find_program(ROOTMESH_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT ROOTMESH_CARGO)
  message(FATAL_ERROR "Building Rootmesh needs cargo; install Rust 1.89 or later, or set ROOTMESH_CARGO")
endif()
set(ROOTMESH_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/target" CACHE PATH "Where cargo builds Rootmesh")
set(ROOTMESH_PROFILE release CACHE STRING "The cargo profile that Rootmesh is built with")
set(ROOTMESH_CARGO_FLAGS "--package;rootmesh-ffi" CACHE STRING "What cargo is told to build")

string(REGEX REPLACE "^dev$" debug folder "${ROOTMESH_PROFILE}")
set(built "${ROOTMESH_TARGET_DIR}/${folder}")

add_custom_target(rootmesh_cargo
  COMMAND "${ROOTMESH_CARGO}" build --profile "${ROOTMESH_PROFILE}" --target-dir "${ROOTMESH_TARGET_DIR}"
          ${ROOTMESH_CARGO_FLAGS}
  COMMAND "${CMAKE_COMMAND}" -E create_symlink librootmesh.so "${built}/librootmesh.so.1"
  BYPRODUCTS "${built}/librootmesh.so" "${built}/librootmesh.a"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

set(archive "${CMAKE_CURRENT_BINARY_DIR}/librootmesh.a")
add_custom_command(OUTPUT "${archive}"
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/ffi/packaging/hide-sqlite.sh" "${built}/librootmesh.a" "${archive}"
  DEPENDS "${built}/librootmesh.a"
  VERBATIM)
add_custom_target(rootmesh_archive DEPENDS "${archive}")
add_dependencies(rootmesh_archive rootmesh_cargo)

add_library(rootmesh::rootmesh SHARED IMPORTED GLOBAL)
set_target_properties(rootmesh::rootmesh PROPERTIES
  IMPORTED_LOCATION "${built}/librootmesh.so"
  IMPORTED_SONAME librootmesh.so.1)

add_library(rootmesh::static STATIC IMPORTED GLOBAL)
set_target_properties(rootmesh::static PROPERTIES
  IMPORTED_LOCATION "${archive}"
  INTERFACE_LINK_LIBRARIES "util;rt;pthread;m;dl")
if("--no-default-features" IN_LIST ROOTMESH_CARGO_FLAGS AND NOT ROOTMESH_CARGO_FLAGS MATCHES "bundled-sqlite")
  target_link_libraries(rootmesh::static INTERFACE sqlite3)
endif()
add_dependencies(rootmesh::static rootmesh_archive)

foreach(library rootmesh::rootmesh rootmesh::static)
  target_include_directories(${library} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
  add_dependencies(${library} rootmesh_cargo)
endforeach()
