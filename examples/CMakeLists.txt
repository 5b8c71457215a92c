# Builds the first C and C++ programs against an installed or unpacked Rootmesh:
#
#     cmake -B build -DCMAKE_PREFIX_PATH=/where/rootmesh/is && cmake --build build
cmake_minimum_required(VERSION 3.19)
project(hello C CXX)
find_package(rootmesh 0.1 REQUIRED)

add_executable(hello_c c/hello.c)
target_link_libraries(hello_c PRIVATE rootmesh::rootmesh)

add_executable(hello_c_static c/hello.c)
target_link_libraries(hello_c_static PRIVATE rootmesh::static)

add_executable(hello_cpp cpp/hello.cpp)
target_link_libraries(hello_cpp PRIVATE rootmesh::rootmesh)

add_executable(hello_cpp_static cpp/hello.cpp)
target_link_libraries(hello_cpp_static PRIVATE rootmesh::static)
