// How a job is to be submitted and run.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_OPTIONS_HPP
#define ROOTMESH_OPTIONS_HPP

#include <cstdint>
#include <string>

#include "group.hpp"

namespace rootmesh {

enum class Priority { low = ROOTMESH_PRIORITY_LOW, normal = ROOTMESH_PRIORITY_NORMAL, high = ROOTMESH_PRIORITY_HIGH };

/// Options for a job, or for all jobs of a handler or schedule.
class Options : public detail::Handle<rootmesh_options, rootmesh_options_free> {
public:
    Options() : Handle(rootmesh_options_new()) {}
    ROOTMESH_SETTER(Options, deadline(Duration time), set(rootmesh_options_set_deadline, time.milliseconds))
    ROOTMESH_SETTER(Options, timeout(Duration time), set(rootmesh_options_set_timeout, time.milliseconds))
    ROOTMESH_SETTER(Options, delay(Duration time), set(rootmesh_options_set_delay, time.milliseconds))
    ROOTMESH_SETTER(Options, attempts(std::uint32_t count), set(rootmesh_options_set_attempts, count))
    ROOTMESH_SETTER(Options, backoff(Duration time), set(rootmesh_options_set_backoff, time.milliseconds))
    ROOTMESH_SETTER(Options, max_backoff(Duration time), set(rootmesh_options_set_max_backoff, time.milliseconds))
    ROOTMESH_SETTER(Options, jitter(bool yes), set(rootmesh_options_set_jitter, yes))
    ROOTMESH_SETTER(Options, retry_on_error(bool retry), set(rootmesh_options_set_retry_on_error, retry))
    ROOTMESH_SETTER(Options, retry_on_timeout(bool retry), set(rootmesh_options_set_retry_on_timeout, retry))
    ROOTMESH_SETTER(Options, fence(std::uint64_t epoch), set(rootmesh_options_set_fence, epoch))
    ROOTMESH_SETTER(Options, priority(Priority level),
                    set(rootmesh_options_set_priority, static_cast<std::int32_t>(level)))
    ROOTMESH_SETTER(Options, key(const std::string &text), set(rootmesh_options_set_key, text.c_str()))
    ROOTMESH_SETTER(Options, group(const Group &jobs), set(rootmesh_options_set_group, jobs.native()))
    ROOTMESH_SETTER(Options, wait_for_room(bool wait), set(rootmesh_options_set_wait_for_room, wait))

private:
    template <class Setter, class Value>
    void set(Setter setter, Value value) {
        check(setter(native(), value));
    }
};

namespace detail {

/// An argument that is Options or is left out.
struct MaybeOptions {
    MaybeOptions() = default;
    MaybeOptions(const Options &options) noexcept : native(options.native()) {}
    const rootmesh_options *native = nullptr;
};

}  // namespace detail

}  // namespace rootmesh

#endif
