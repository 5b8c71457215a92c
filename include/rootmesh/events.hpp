// Hearing of finished jobs in an event loop, and of what happens in a mesh.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_EVENTS_HPP
#define ROOTMESH_EVENTS_HPP

#include <cstdint>
#include <optional>

#include "ticket.hpp"

namespace rootmesh {

using Event = rootmesh_event;

/// Tells an event loop which jobs are done: fd() is readable while next() has a tag.
class Queue : public detail::Handle<rootmesh_queue, rootmesh_queue_free> {
public:
    Queue() : Handle(detail::fetch<rootmesh_queue *>(rootmesh_queue_new)) {}
    int fd() const noexcept { return rootmesh_queue_fd(native()); }
    void watch(const detail::AnyTicket &ticket, std::uint64_t tag) const {
        check(rootmesh_queue_watch(native(), ticket.native(), tag));
    }
    std::optional<std::uint64_t> next() const {
        return detail::fetch_unless<std::uint64_t>(ROOTMESH_PENDING, rootmesh_queue_next, native());
    }
};

/// One listener's stream of events.
class Events : public detail::Handle<rootmesh_events, rootmesh_events_free> {
public:
    using Handle::Handle;
    /// The next event, which lasts until the next call; null if none comes in time or the stream has ended.
    const Event *next(Duration timeout = forever) {
        const Event *event = nullptr;
        const rootmesh_status status = rootmesh_events_next(native(), timeout.milliseconds, &event);
        ended_ = status == ROOTMESH_SHUT_DOWN;
        if (!ended_ && status != ROOTMESH_PENDING) check(status);
        return event;
    }
    bool has_ended() const noexcept { return ended_; }

private:
    bool ended_ = false;
};

}  // namespace rootmesh

#endif
