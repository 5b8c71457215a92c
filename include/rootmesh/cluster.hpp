// A process's part in a cluster. It needs ROOTMESH_CLUSTER, and a library with that feature.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_CLUSTER_HPP
#define ROOTMESH_CLUSTER_HPP

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mesh.hpp"

namespace rootmesh {

/// Which cluster to join, and how.
class ClusterConfig : public detail::Handle<rootmesh_cluster_config, rootmesh_cluster_config_free> {
public:
    ClusterConfig(const std::string &servers, const std::string &name)
        : Handle(detail::fetch<rootmesh_cluster_config *>(rootmesh_cluster_config_new, servers.c_str(), name.c_str())) {
    }

    /// Any setting that rootmesh_cluster_config_set lists.
    ROOTMESH_SETTER(ClusterConfig, set(const std::string &name, std::uint64_t value),
                    check(rootmesh_cluster_config_set(native(), name.c_str(), value)))
    ROOTMESH_SETTER(ClusterConfig, set(const std::string &name, Duration time), set(name, time.milliseconds))
    ROOTMESH_SETTER(ClusterConfig, set_text(const std::string &name, const std::string &value),
                    check(rootmesh_cluster_config_set_text(native(), name.c_str(), value.c_str())))
    ROOTMESH_SETTER(ClusterConfig, expect_handler(const std::string &name),
                    check(rootmesh_cluster_config_expect_handler(native(), name.c_str())))
};

/// This process's part in a cluster, which any number of threads may use. Destroying it hands its jobs back at once.
class Cluster : public detail::Handle<rootmesh_cluster, rootmesh_cluster_free> {
public:
    using Handle::Handle;
    /// Starts a mesh as a member.
    Cluster(const ClusterConfig &config, const Config &own)
        : Handle(detail::fetch<rootmesh_cluster *>(rootmesh_cluster_join, config.native(), own.native())) {}
    /// Only submits and collects.
    explicit Cluster(const ClusterConfig &config)
        : Handle(detail::fetch<rootmesh_cluster *>(rootmesh_cluster_join, config.native(), nullptr)) {}

    /// The cluster whose job or leader task is running. Destroying this handle does not leave it.
    static Cluster current() { return Cluster(detail::fetch<rootmesh_cluster *>(rootmesh_cluster_current)); }

    Ticket<> submit(const std::string &handler, std::string_view payload, detail::MaybeOptions options = {}) const {
        return Ticket<>(detail::fetch<rootmesh_ticket *>(rootmesh_cluster_submit, native(), handler.c_str(),
                                                         payload.data(), payload.size(), options.native));
    }

    /// Appends a ticket for each string in a container. If it throws, those of the refused jobs are not valid().
    template <class Strings = std::vector<std::string>>
    void submit_batch(const std::string &handler, const Strings &payloads, std::vector<Ticket<>> &tickets,
                      detail::MaybeOptions options = {}) const {
        detail::submit_batch(rootmesh_cluster_submit_batch, native(), handler, payloads, options, tickets);
    }

    Ticket<> collect(std::uint64_t job) const {
        return Ticket<>(detail::fetch<rootmesh_ticket *>(rootmesh_cluster_collect, native(), job));
    }

    Mesh mesh() const { return Mesh(detail::fetch<rootmesh_mesh *>(rootmesh_cluster_mesh, native())); }
    std::string status() const { return detail::fetch_text(rootmesh_cluster_status, native()); }
    void leave(Duration timeout = std::chrono::seconds(0)) const {
        check(rootmesh_cluster_leave(native(), timeout.milliseconds));
    }
};

}  // namespace rootmesh

#endif
