// Elections on a network of your own.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_ELECTION_HPP
#define ROOTMESH_ELECTION_HPP

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "duration.hpp"
#include "handle.hpp"

namespace rootmesh {

enum class Order { random, ascending, descending };
enum class Runner { threads, simulator };
enum class Delays { random, unit };

using Link = rootmesh_link;
using Reign = rootmesh_reign;

/// Processors with distinct ids, joined by links.
class Network : public detail::Handle<rootmesh_network, rootmesh_network_free> {
public:
    using Handle::Handle;
    static Network ring(const std::vector<std::uint64_t> &order) {
        return Network(detail::fetch<rootmesh_network *>(rootmesh_network_ring, order.data(), order.size()));
    }
    static Network from_links(const std::vector<Link> &all) {
        return Network(detail::fetch<rootmesh_network *>(rootmesh_network_from_links, all.data(), all.size()));
    }
    static Network generate(const std::string &topology, Order order = Order::random, std::uint64_t seed = 0) {
        const auto number = static_cast<std::int32_t>(order);
        return Network(detail::fetch<rootmesh_network *>(rootmesh_network_generate, topology.c_str(), number, seed));
    }
    std::size_t nodes() const noexcept { return rootmesh_network_nodes(native()); }
    std::size_t links() const noexcept { return rootmesh_network_links(native()); }
    std::vector<std::uint64_t> ids() const {
        const std::uint64_t *first = rootmesh_network_ids(native());
        return std::vector<std::uint64_t>(first, first + nodes());
    }
    void set_ids(const std::vector<std::uint64_t> &all) {
        check(rootmesh_network_set_ids(native(), all.data(), all.size()));
    }
};

/// How to run an election.
class ElectOptions : public detail::Handle<rootmesh_elect_options, rootmesh_elect_options_free> {
public:
    ElectOptions() : Handle(rootmesh_elect_options_new()) {}
    ROOTMESH_SETTER(ElectOptions, runner(Runner kind),
                    set(rootmesh_elect_options_set_runner, static_cast<std::int32_t>(kind)))
    ROOTMESH_SETTER(ElectOptions, delays(Delays kind),
                    set(rootmesh_elect_options_set_delays, static_cast<std::int32_t>(kind)))
    ROOTMESH_SETTER(ElectOptions, seed(std::uint64_t value), set(rootmesh_elect_options_set_seed, value))
    ROOTMESH_SETTER(ElectOptions, unordered(bool yes), set(rootmesh_elect_options_set_unordered, yes))
    ROOTMESH_SETTER(ElectOptions, max_messages(std::uint64_t count),
                    set(rootmesh_elect_options_set_max_messages, count))
    ROOTMESH_SETTER(ElectOptions, trace(const std::string &path), set(rootmesh_elect_options_set_trace, path.c_str()))
    ROOTMESH_SETTER(ElectOptions, initiators(const std::vector<std::uint64_t> &ids),
                    set(rootmesh_elect_options_set_initiators, ids.data(), ids.size()))
    /// Faults, whose times are in ticks.
    ROOTMESH_SETTER(ElectOptions, crash(std::uint64_t id, std::uint64_t at),
                    set(rootmesh_elect_options_add_crash, id, at))
    ROOTMESH_SETTER(ElectOptions, crash_leader(std::uint64_t at), set(rootmesh_elect_options_add_crash_leader, at))
    ROOTMESH_SETTER(ElectOptions, restart(std::uint64_t id, std::uint64_t at),
                    set(rootmesh_elect_options_add_restart, id, at))
    ROOTMESH_SETTER(ElectOptions, restart_leader(std::uint64_t at), set(rootmesh_elect_options_add_restart_leader, at))
    ROOTMESH_SETTER(ElectOptions,
                    partition(const std::vector<std::uint64_t> &ids, std::uint64_t from,
                              std::uint64_t to = ROOTMESH_FOREVER),
                    set(rootmesh_elect_options_add_partition, ids.data(), ids.size(), from, to))
    ROOTMESH_SETTER(ElectOptions, loss(double chance), set(rootmesh_elect_options_set_loss, chance))
    ROOTMESH_SETTER(ElectOptions, random_faults(), set(rootmesh_elect_options_add_random_faults))
    ROOTMESH_SETTER(ElectOptions, until(std::uint64_t ticks), set(rootmesh_elect_options_set_until, ticks))
    ROOTMESH_SETTER(ElectOptions, tick(Duration length), set(rootmesh_elect_options_set_tick, length.milliseconds))

private:
    template <class Setter, class... Values>
    void set(Setter setter, Values... values) {
        check(setter(native(), values...));
    }
};

struct SpanningTree {
    std::vector<Link> links;
    double weight = 0;
};

/// The result of an election.
class Election : public detail::Handle<rootmesh_election, rootmesh_election_free> {
public:
    using Handle::Handle;
    /// As elect, but a run that goes wrong is returned too. It has its terms, and its other figures throw what broke.
    static Election run(const std::string &algorithm, const Network &network, const ElectOptions &options = {}) {
        return Election(detail::fetch<rootmesh_election *>(rootmesh_election_run, algorithm.c_str(), network.native(),
                                                           options.native()));
    }
    std::uint64_t leader() const { return detail::fetch<std::uint64_t>(rootmesh_election_leader, native()); }
    std::uint64_t messages() const { return detail::fetch<std::uint64_t>(rootmesh_election_messages, native()); }
    std::uint64_t announcements() const {
        return detail::fetch<std::uint64_t>(rootmesh_election_announcements, native());
    }
    std::optional<std::uint64_t> bound() const {
        return detail::fetch_unless<std::uint64_t>(ROOTMESH_NOT_FOUND, rootmesh_election_bound, native());
    }
    std::optional<double> time() const {
        return detail::fetch_unless<double>(ROOTMESH_NOT_FOUND, rootmesh_election_time, native());
    }
    std::optional<SpanningTree> tree() const {
        const Link *links = nullptr;
        std::size_t count = 0;
        const auto weight =
            detail::fetch_unless<double>(ROOTMESH_NOT_FOUND, rootmesh_election_tree, native(), &links, &count);
        if (!weight) return std::nullopt;
        return SpanningTree{std::vector<Link>(links, links + count), *weight};
    }
    /// Empty after a run with no timers, chance, faults or limit in time.
    std::vector<Reign> terms() const {
        const Reign *first = nullptr;
        const auto count =
            detail::fetch_unless<std::size_t>(ROOTMESH_NOT_FOUND, rootmesh_election_terms, native(), &first);
        return std::vector<Reign>(first, first + count.value_or(0));
    }
    std::optional<std::uint64_t> leaderless() const {
        return detail::fetch_unless<std::uint64_t>(ROOTMESH_NOT_FOUND, rootmesh_election_leaderless, native());
    }
    std::string json() const { return detail::fetch_text(rootmesh_election_json, native()); }
};

inline Election elect(const std::string &algorithm, const Network &network, const ElectOptions &options = {}) {
    return Election(
        detail::fetch<rootmesh_election *>(rootmesh_elect, algorithm.c_str(), network.native(), options.native()));
}

}  // namespace rootmesh

#endif
