// Lengths of time.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_DURATION_HPP
#define ROOTMESH_DURATION_HPP

#include <chrono>
#include <cstdint>

#include "../rootmesh.h"

namespace rootmesh {

/// Any std::chrono duration, rounded up to milliseconds. A negative one is zero.
struct Duration {
    template <class Rep, class Period>
    constexpr Duration(std::chrono::duration<Rep, Period> duration) : milliseconds(ROOTMESH_FOREVER) {
        const long double exact = std::chrono::duration<long double, std::milli>(duration).count();
        if (exact < 1e18L) {
            milliseconds = exact > 0 ? static_cast<std::uint64_t>(exact) : 0;
            if (static_cast<long double>(milliseconds) < exact) ++milliseconds;
        }
    }
    std::uint64_t milliseconds;
};

// The brackets around `max` here, and around `min` elsewhere, keep the macros of <windows.h> away.
inline constexpr Duration forever = (std::chrono::hours::max)();

}  // namespace rootmesh

#endif
