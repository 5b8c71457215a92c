// What belongs to the process: the version, the log, algorithms and plugins.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_LIBRARY_HPP
#define ROOTMESH_LIBRARY_HPP

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "handle.hpp"

namespace rootmesh {

enum class LogLevel { error = ROOTMESH_LOG_ERROR, warn, info, debug, trace };

/// The names of the algorithms, those of plugins included.
inline std::vector<std::string> algorithms() {
    std::vector<std::string> names;
    while (const char *name = rootmesh_algorithm_name(names.size())) names.emplace_back(name);
    return names;
}

inline void load_plugin(const std::string &path) { check(rootmesh_load_plugin(path.c_str())); }

inline std::string_view version() noexcept { return rootmesh_version(); }

/// Sends the log to `sink(LogLevel, const char *)`, which runs on several threads at once and must not call Rootmesh.
template <class Function>
void set_log(LogLevel most, Function sink) {
    const auto run = [](std::int32_t level, const char *message, void *data) {
        detail::contain([&] { detail::unbox<const Function>(data)(static_cast<LogLevel>(level), message); });
    };
    check(rootmesh_set_log(static_cast<std::int32_t>(most), run, detail::box(std::move(sink)),
                           detail::destroy<Function>));
}

inline void stop_log() { check(rootmesh_set_log(0, nullptr, nullptr, nullptr)); }

}  // namespace rootmesh

#endif
