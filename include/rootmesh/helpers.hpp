// Jobs that lend their worker to a loop or a graph, whose caller can do all the work without them.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_HELPERS_HPP
#define ROOTMESH_HELPERS_HPP

#include <new>
#include <utility>

#include "job.hpp"
#include "options.hpp"

namespace rootmesh::detail {

/// Submits `help(rootmesh_job *)`, and returns false if the mesh is full or shut down. It never waits for room, and it
/// must not throw: an earlier helper may be using what the caller has lent.
template <class Help>
bool invite(const rootmesh_mesh *mesh, Help help) noexcept {
    const rootmesh_job_fn run = [](rootmesh_job *job, void *data) noexcept {
        return attempt(job, [&] { unbox<Help>(data)(job); });
    };
    const Options impatient = Options().wait_for_room(false);
    void *data = new (std::nothrow) Help(std::move(help));
    publish();
    return data && rootmesh_mesh_submit_fn(mesh, run, data, destroy<Help>, impatient.native(), nullptr) == ROOTMESH_OK;
}

}  // namespace rootmesh::detail

#endif
