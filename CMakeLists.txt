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
if(ROOTMESH_CARGO_FLAGS MATCHES "--target[=;]([^;]+)")
  set(folder "${CMAKE_MATCH_1}/${folder}")
endif()
set(built "${ROOTMESH_TARGET_DIR}/${folder}")

# What cargo calls the libraries, and the name that a program asks the loader for.
set(static "${built}/librootmesh.a")
set(import "")
set(link_soname "")
set(config "")
if(WIN32)
  set(system windows)
  set(shared "${built}/rootmesh.dll")
  # Otherwise the static library needs an import library that only the crate windows-targets has.
  set(config --config "build.rustflags=['--cfg=windows_raw_dylib']")
  if(MINGW)
    set(import "${built}/librootmesh.dll.a")
  else()
    set(import "${built}/rootmesh.dll.lib")
    set(static "${built}/rootmesh.lib")
  endif()
elseif(APPLE)
  set(system macos)
  set(shared "${built}/librootmesh.dylib")
  set(soname @rpath/librootmesh.1.dylib)
else()
  set(system linux)
  set(shared "${built}/librootmesh.so")
  set(soname librootmesh.so.1)
endif()

add_library(rootmesh::rootmesh SHARED IMPORTED GLOBAL)
set_property(TARGET rootmesh::rootmesh PROPERTY IMPORTED_LOCATION "${shared}")
if(WIN32)
  set_property(TARGET rootmesh::rootmesh PROPERTY IMPORTED_IMPLIB "${import}")
else()
  set_property(TARGET rootmesh::rootmesh PROPERTY IMPORTED_SONAME "${soname}")
  get_filename_component(file "${shared}" NAME)
  get_filename_component(link "${soname}" NAME)
  set(link_soname COMMAND "${CMAKE_COMMAND}" -E create_symlink "${file}" "${built}/${link}")
endif()

add_custom_target(rootmesh_cargo
  COMMAND "${ROOTMESH_CARGO}" build --profile "${ROOTMESH_PROFILE}" --target-dir "${ROOTMESH_TARGET_DIR}"
          ${config} ${ROOTMESH_CARGO_FLAGS}
  ${link_soname}
  BYPRODUCTS "${shared}" "${static}" ${import}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

add_library(rootmesh::static STATIC IMPORTED GLOBAL)
if(system STREQUAL "linux")
  set(archive "${CMAKE_CURRENT_BINARY_DIR}/librootmesh.a")
  add_custom_command(OUTPUT "${archive}"
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/packaging/hide-sqlite.sh" "${static}" "${archive}"
    DEPENDS "${static}"
    VERBATIM)
  add_custom_target(rootmesh_archive DEPENDS "${archive}")
  add_dependencies(rootmesh_archive rootmesh_cargo)
  add_dependencies(rootmesh::static rootmesh_archive)
  set(static "${archive}")
endif()
file(STRINGS packaging/system-libraries.txt needs REGEX "^${system} ")
string(REPLACE " " ";" needs "${needs}")
list(POP_FRONT needs)
if("--no-default-features" IN_LIST ROOTMESH_CARGO_FLAGS AND NOT ROOTMESH_CARGO_FLAGS MATCHES "bundled-sqlite")
  list(APPEND needs sqlite3)
endif()
set_target_properties(rootmesh::static PROPERTIES IMPORTED_LOCATION "${static}" INTERFACE_LINK_LIBRARIES "${needs}")

foreach(library rootmesh::rootmesh rootmesh::static)
  target_include_directories(${library} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
  # CMake refuses a C++ feature in a folder that has no C++ compiler.
  target_compile_features(${library} INTERFACE "$<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>")
  add_dependencies(${library} rootmesh_cargo)
endforeach()
