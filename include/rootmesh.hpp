// Rootmesh for C++17, header-only, over rootmesh.h, which documents each call in full. Include this file, and not its
// parts in rootmesh/.
//
// Each class owns one C handle, frees it, and can be moved; native() lends it to the C API. A call that fails throws
// rootmesh::Error. No exception of yours unwinds into the library: one from a job becomes that job's error.
//
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_HPP
#define ROOTMESH_HPP

#include "rootmesh/election.hpp"
#include "rootmesh/library.hpp"
#include "rootmesh/mesh.hpp"

#ifdef ROOTMESH_CLUSTER
#include "rootmesh/cluster.hpp"
#endif

#undef ROOTMESH_SETTER

#endif
