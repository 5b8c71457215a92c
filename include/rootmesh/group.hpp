// Jobs that are counted, awaited and cancelled together.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_GROUP_HPP
#define ROOTMESH_GROUP_HPP

#include <cstdint>
#include <future>

#include "handle.hpp"

namespace rootmesh {

/// How the jobs of a Group stand. `failed` counts every outcome but a result and a cancellation.
struct GroupCounts {
    std::uint64_t unfinished = 0, succeeded = 0, cancelled = 0, failed = 0;
};

/// The jobs that are submitted with Options::group, and all that they submit. Destroying it lets them run.
class Group : public detail::Handle<rootmesh_group, rootmesh_group_free> {
public:
    using Handle::Handle;

    GroupCounts counts() const {
        GroupCounts jobs;
        check(rootmesh_group_counts(native(), &jobs.unfinished, &jobs.succeeded, &jobs.cancelled, &jobs.failed));
        return jobs;
    }

    /// Cancels its unfinished jobs, and all that are submitted to it from now on.
    void cancel() const { check(rootmesh_group_cancel(native())); }
    bool is_cancelled() const noexcept { return rootmesh_group_is_cancelled(native()); }

    /// Waits until none of its jobs is unfinished. One of those jobs must not call this.
    GroupCounts wait() const {
        wait_for(forever);
        return counts();
    }
    std::future_status wait_for(Duration timeout) const {
        const bool done = detail::has_come(rootmesh_group_wait(native(), timeout.milliseconds));
        return done ? std::future_status::ready : std::future_status::timeout;
    }
};

}  // namespace rootmesh

#endif
