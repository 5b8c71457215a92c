# A project with no C++ compiler, which builds Rootmesh itself and links both libraries.
cmake_minimum_required(VERSION 3.19)
project(hello C)
include(FetchContent)
FetchContent_Declare(rootmesh GIT_REPOSITORY "${ROOTMESH_REPOSITORY}" GIT_TAG main)
FetchContent_MakeAvailable(rootmesh)

add_executable(hello hello.c)
target_link_libraries(hello PRIVATE rootmesh::rootmesh)

add_executable(hello_static hello.c)
target_link_libraries(hello_static PRIVATE rootmesh::static)
