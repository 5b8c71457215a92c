// What a mesh is started with: settings, handlers, schedules and leader tasks.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_CONFIG_HPP
#define ROOTMESH_CONFIG_HPP

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "handler.hpp"

namespace rootmesh {

enum class Durability { power_cut, process_crash };

/// When the leader submits a periodic job.
class Schedule : public detail::Handle<rootmesh_schedule, rootmesh_schedule_free> {
public:
    using Handle::Handle;
    static Schedule every(Duration interval) {
        return Schedule(detail::fetch<rootmesh_schedule *>(rootmesh_schedule_every, interval.milliseconds));
    }
    static Schedule cron(const std::string &expression) {
        return Schedule(detail::fetch<rootmesh_schedule *>(rootmesh_schedule_cron, expression.c_str()));
    }
    ROOTMESH_SETTER(Schedule, timezone(const std::string &name),
                    check(rootmesh_schedule_set_timezone(native(), name.c_str())))
    ROOTMESH_SETTER(Schedule, catch_up(bool yes), check(rootmesh_schedule_set_catch_up(native(), yes)))
    ROOTMESH_SETTER(Schedule, overlap(bool yes), check(rootmesh_schedule_set_overlap(native(), yes)))
    ROOTMESH_SETTER(Schedule, options(const Options &all), check(rootmesh_schedule_set_options(native(), all.native())))
    ROOTMESH_SETTER(Schedule, payload(std::string_view bytes),
                    check(rootmesh_schedule_set_payload(native(), bytes.data(), bytes.size())))
};

/// One term of leadership. It is valid until the task that was given it returns.
class Term {
public:
    explicit Term(const rootmesh_term *term) noexcept : term_(term) {}
    std::uint64_t epoch() const noexcept { return rootmesh_term_epoch(term_); }
    std::uint64_t node() const noexcept { return rootmesh_term_node(term_); }
    /// Sleeps until the term ends, for `timeout` at most, and returns whether it has ended.
    bool ends_within(Duration timeout) const noexcept { return rootmesh_term_ends_within(term_, timeout.milliseconds); }

private:
    const rootmesh_term *term_;
};

/// The settings, handlers and tasks of a mesh.
class Config : public detail::Handle<rootmesh_config, rootmesh_config_free> {
public:
    Config() : Handle(rootmesh_config_new()) {}
    ROOTMESH_SETTER(Config, workers(std::size_t count), set("workers", count))
    ROOTMESH_SETTER(Config, nodes(std::size_t count), set("nodes", count))
    ROOTMESH_SETTER(Config, workers_per_node(std::size_t count), set("workers_per_node", count))
    ROOTMESH_SETTER(Config, min_roots(std::size_t count), set("min_roots", count))
    ROOTMESH_SETTER(Config, max_children(std::size_t count), set("max_children", count))
    /// Any setting that rootmesh_config_set lists.
    ROOTMESH_SETTER(Config, set(const std::string &name, std::uint64_t value),
                    check(rootmesh_config_set(native(), name.c_str(), value)))
    ROOTMESH_SETTER(Config, set(const std::string &name, Duration time), set(name, time.milliseconds))
    /// Keeps named jobs in this SQLite file, so that they survive the process.
    ROOTMESH_SETTER(Config, store(const std::string &path), check(rootmesh_config_set_store(native(), path.c_str())))
    ROOTMESH_SETTER(Config, durability(Durability level), store_option("durability", static_cast<std::uint64_t>(level)))
    /// Any option that rootmesh_config_set_store_option lists.
    ROOTMESH_SETTER(Config, store_option(const std::string &name, std::uint64_t value),
                    check(rootmesh_config_set_store_option(native(), name.c_str(), value)))
    ROOTMESH_SETTER(Config, store_option(const std::string &name, Duration time), store_option(name, time.milliseconds))
    /// Writes each job's way to this file, for Perfetto to show.
    ROOTMESH_SETTER(Config, trace(const std::string &path), check(rootmesh_config_set_trace(native(), path.c_str())))
    ROOTMESH_SETTER(Config, algorithm(const std::string &name),
                    check(rootmesh_config_set_algorithm(native(), name.c_str())))
    ROOTMESH_SETTER(Config, no_leader(), check(rootmesh_config_set_algorithm(native(), nullptr)))

    ROOTMESH_SETTER(Config, handler(const std::string &name, const Handler &made),
                    check(rootmesh_config_attach_handler(native(), name.c_str(), made.native())))
    template <class Function, class = std::enable_if_t<!std::is_same_v<std::decay_t<Function>, Handler>>>
    Config &handler(const std::string &name, Function &&code) & {
        return handler(name, Handler::function(std::forward<Function>(code)));
    }
    template <class Function, class = std::enable_if_t<!std::is_same_v<std::decay_t<Function>, Handler>>>
    Config handler(const std::string &name, Function &&code) && {
        return std::move(handler(name, std::forward<Function>(code)));
    }
    ROOTMESH_SETTER(Config, schedule(const std::string &handler_name, const Schedule &slots),
                    check(rootmesh_config_add_schedule(native(), handler_name.c_str(), slots.native())))

    /// `task(const Term &)` is started for each term. If it throws, it starts again a second later while the term
    /// lasts.
    template <class Function>
    Config &leader_task(Function task) & {
        const auto run = [](const rootmesh_term *term, void *data) noexcept {
            bool returned = false;
            do {
                detail::contain([&] {
                    detail::unbox<const Function>(data)(Term(term));
                    returned = true;
                });
            } while (!returned && !rootmesh_term_ends_within(term, 1000));
        };
        check(rootmesh_config_add_leader_task(native(), run, detail::box(std::move(task)), detail::destroy<Function>));
        return *this;
    }
    template <class Function>
    Config leader_task(Function task) && {
        return std::move(leader_task(std::move(task)));
    }

    /// `hook(job_id, handler_name, const Error &)` hears of failed jobs that nobody waits for.
    template <class Function>
    Config &on_failure(Function hook) & {
        const auto run = [](std::uint64_t job, const char *name, rootmesh_status status, const char *why, void *data) {
            detail::contain([&] { detail::unbox<const Function>(data)(job, name, Error(status, why)); });
        };
        check(rootmesh_config_on_failure(native(), run, detail::box(std::move(hook)), detail::destroy<Function>));
        return *this;
    }
    template <class Function>
    Config on_failure(Function hook) && {
        return std::move(on_failure(std::move(hook)));
    }
};

}  // namespace rootmesh

#endif
