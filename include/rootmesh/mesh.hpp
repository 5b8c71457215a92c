// A running mesh.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_MESH_HPP
#define ROOTMESH_MESH_HPP

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "config.hpp"
#include "events.hpp"
#include "graph.hpp"
#include "loops.hpp"
#include "steps.hpp"
#include "stored.hpp"

namespace rootmesh {

enum class Role { any, root, leaf, joining, leaving };

struct Leader {
    std::uint64_t node = 0, epoch = 0;
};

struct ShutdownReport {
    std::uint64_t cut_short = 0, abandoned = 0;
};

/// A running mesh, which any number of threads may use. Destroying it waits for every job that is running or ready, or
/// for `shutdown_timeout` if that is set.
class Mesh : public detail::Handle<rootmesh_mesh, rootmesh_mesh_free> {
public:
    using Handle::Handle;
    explicit Mesh(const Config &config)
        : Handle(detail::fetch<rootmesh_mesh *>(rootmesh_mesh_start, config.native())) {}
    Mesh() : Mesh(Config()) {}
    /// The mesh whose job, callback or leader task is running. Destroying this handle does not shut it down.
    static Mesh current() { return Mesh(detail::fetch<rootmesh_mesh *>(rootmesh_mesh_current)); }

    /// Submits a copy of `payload` to a named handler.
    Ticket<> submit(const std::string &handler, std::string_view payload, detail::MaybeOptions options = {}) const {
        return enter(rootmesh_mesh_submit_with, options, handler.c_str(), payload.data(), payload.size());
    }

    /// Moves a contiguous container in as the payload, with no copy.
    template <class Container>
    Ticket<> submit_owned(const std::string &handler, Container payload, detail::MaybeOptions options = {}) const {
        void *owner = detail::box(std::move(payload));
        const Container &kept = detail::unbox<Container>(owner);
        return enter(rootmesh_mesh_submit_owned, options, handler.c_str(), kept.data(),
                     kept.size() * sizeof *kept.data(), owner, detail::destroy<Container>);
    }

    /// Submits `code(arguments...)`, and returns a Ticket of what it returns. The arguments are copied or moved in, and
    /// Options may come before them. `code` may take a Job & first.
    ///
    /// If `code` can be called as const on const arguments, it may run more than once, even on two threads at a time
    /// and after its ticket is done, so capture by value. Otherwise this is submit_once.
    template <class Function, class... Arguments,
              class = std::enable_if_t<!std::is_convertible_v<Function, std::string>>>
    auto submit(Function code, Arguments &&...arguments) const {
        return detail::submit<false>(native(), code, std::forward<Arguments>(arguments)...);
    }

    /// As submit, but `code` runs at most once, and its arguments are moved into it. If its node dies under it, the job
    /// ends as ROOTMESH_CRASHED.
    template <class Function, class... Arguments>
    auto submit_once(Function code, Arguments &&...arguments) const {
        return detail::submit<true>(native(), code, std::forward<Arguments>(arguments)...);
    }

    /// As the free when_all, for a step in this mesh. There may be no inputs, or those of another mesh.
    template <class... Inputs>
    All<Inputs...> when_all(Inputs... inputs) const {
        return All<Inputs...>(native(), std::move(inputs)...);
    }

    /// Submits a step for a named handler, whose payload is the result of `input`. A store keeps it too.
    Ticket<> after(detail::NamedInput input, const std::string &handler, detail::MaybeOptions options = {}) const {
        return enter(rootmesh_mesh_submit_after, options, handler.c_str(), input.native);
    }

    /// As after, for a container or braced list of tickets. The payload is their results as a JSON array.
    template <class Tickets = std::vector<detail::NamedInput>>
    Ticket<> after_all(const Tickets &inputs, const std::string &handler, detail::MaybeOptions options = {}) const {
        std::vector<const rootmesh_ticket *> all;
        for (const detail::NamedInput input : inputs) all.push_back(input.native);
        return enter(rootmesh_mesh_submit_after_all, options, handler.c_str(), all.data(), all.size());
    }

    /// Calls `body(index)` once for each index from `first` up to `last`, or `body(begin, end)` for each block of them,
    /// on this thread and on idle workers. It returns, or throws the first exception, only when no call is running.
    template <class First, class Last, class Function>
    void parallel_for(First first, Last last, const Function &body, const LoopOptions &options = {}) const {
        detail::parallel_for(native(), detail::Range(first, last), body, options);
    }

    /// As parallel_for, and returns `start` combined with each `map(index)`, in order. `combine` must be associative.
    template <class First, class Last, class T, class Map, class Combine = std::plus<>>
    T parallel_reduce(First first, Last last, T start, const Map &map, const Combine &combine = {},
                      const LoopOptions &options = {}) const {
        return detail::parallel_reduce(native(), detail::Range(first, last), std::move(start), map, combine, options);
    }

    /// Runs each task of `graph` once, after those that it follows, on this thread and on idle workers. It returns, or
    /// throws the first exception, only when no task is running.
    void run(const Graph &graph) const {
        if (graph.plan_) std::make_shared<detail::GraphRun>(native(), *graph.plan_)->run();
    }

    Group group() const { return Group(detail::fetch<rootmesh_group *>(rootmesh_mesh_group, native())); }

    /// Waits until no job in this process is unfinished, and returns false if `timeout` passes first. A job cannot call
    /// it.
    bool wait_idle(Duration timeout = forever) const {
        return detail::has_come(rootmesh_mesh_wait_idle(native(), timeout.milliseconds));
    }

    /// Submits a copy of each string in a container.
    template <class Strings = std::vector<std::string>>
    std::vector<Ticket<>> submit_batch(const std::string &handler, const Strings &payloads,
                                       detail::MaybeOptions options = {}) const {
        std::vector<Ticket<>> tickets;
        detail::submit_batch(rootmesh_mesh_submit_batch, native(), handler, payloads, options, tickets);
        return tickets;
    }

    /// The store's jobs, or without one the unfinished jobs and those that are kept.
    Page jobs(const Filter &filter = {}) const {
        const auto text = [](const std::optional<std::string> &given) { return given ? given->c_str() : nullptr; };
        const detail::Handle<rootmesh_page, rootmesh_page_free> found(
            detail::fetch<rootmesh_page *>(rootmesh_mesh_jobs, native(), static_cast<std::int32_t>(filter.state_),
                                           text(filter.handler_), filter.limit_, text(filter.after_)));
        Page page;
        while (const auto *job = rootmesh_page_job(found.native(), page.jobs.size())) page.jobs.emplace_back(*job);
        if (const char *next = rootmesh_page_next(found.native())) page.next = next;
        return page;
    }
    StoredJob find(std::uint64_t job) const {
        using Found = detail::Handle<rootmesh_stored_job, rootmesh_stored_job_free>;
        return StoredJob(*Found(detail::fetch<rootmesh_stored_job *>(rootmesh_mesh_find, native(), job)).native());
    }
    Ticket<> collect(std::uint64_t job) const {
        return Ticket<>(detail::fetch<rootmesh_ticket *>(rootmesh_mesh_collect, native(), job));
    }
    /// Returns false if the job had its outcome already.
    bool cancel(std::uint64_t job) const { return detail::fetch<bool>(rootmesh_mesh_cancel, native(), job); }
    /// Submits a failed job again, and returns the new job's id.
    std::uint64_t retry(std::uint64_t job) const {
        return detail::fetch<std::uint64_t>(rootmesh_mesh_retry, native(), job);
    }

    std::vector<std::uint64_t> nodes(Role role = Role::any) const {
        std::vector<std::uint64_t> ids;
        for (;;) {
            const std::size_t room = ids.size();
            const auto number = static_cast<std::int32_t>(role);
            ids.resize(detail::fetch<std::size_t>(rootmesh_mesh_nodes, native(), number, ids.data(), room));
            if (ids.size() <= room) return ids;
        }
    }
    std::size_t workers() const { return detail::fetch<std::size_t>(rootmesh_mesh_workers, native()); }
    std::uint64_t add_node() const { return detail::fetch<std::uint64_t>(rootmesh_mesh_add_node, native()); }
    void crash(std::uint64_t node) const { check(rootmesh_mesh_crash(native(), node)); }
    void kill(std::uint64_t node) const { check(rootmesh_mesh_kill(native(), node)); }
    void leave(std::uint64_t node) const { check(rootmesh_mesh_leave(native(), node)); }
    void resign(std::uint64_t leader) const { check(rootmesh_mesh_resign(native(), leader)); }
    void crash_many(const std::vector<std::uint64_t> &ids) const {
        check(rootmesh_mesh_crash_many(native(), ids.data(), ids.size()));
    }
    void kill_many(const std::vector<std::uint64_t> &ids) const {
        check(rootmesh_mesh_kill_many(native(), ids.data(), ids.size()));
    }
    void wait_until_settled(Duration timeout = forever) const {
        check(rootmesh_mesh_wait_until_settled(native(), timeout.milliseconds));
    }
    Leader wait_for_leader(Duration timeout = forever) const {
        Leader leader;
        check(rootmesh_mesh_wait_for_leader(native(), timeout.milliseconds, &leader.node, &leader.epoch));
        return leader;
    }

    Events events() const { return Events(detail::fetch<rootmesh_events *>(rootmesh_mesh_events, native())); }
    std::string snapshot() const { return detail::fetch_text(rootmesh_mesh_snapshot, native()); }
    std::string metrics() const { return detail::fetch_text(rootmesh_mesh_metrics, native()); }
    std::uint64_t counter(const std::string &name) const {
        return detail::fetch<std::uint64_t>(rootmesh_mesh_counter, native(), name.c_str());
    }
    ShutdownReport shutdown(Duration timeout) const {
        ShutdownReport report;
        check(rootmesh_mesh_shutdown(native(), timeout.milliseconds, &report.cut_short, &report.abandoned));
        detail::observe();
        return report;
    }

private:
    template <class Submit, class... Arguments>
    Ticket<> enter(Submit how, detail::MaybeOptions options, Arguments... arguments) const {
        return Ticket<>(detail::fetch<rootmesh_ticket *>(how, native(), arguments..., options.native));
    }
};

}  // namespace rootmesh

#endif
