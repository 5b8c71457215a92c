// Jobs that follow others, and hold no thread while they wait.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_STEPS_HPP
#define ROOTMESH_STEPS_HPP

#include <array>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "callable.hpp"

namespace rootmesh {

namespace detail {

/// The ticket of a named job, lent to a named step.
struct NamedInput {
    NamedInput(const Ticket<> &ticket) noexcept : native(ticket.native()) {}
    NamedInput(const SharedTicket<> &ticket) noexcept : native(ticket.native()) {}
    const rootmesh_ticket *native;
};

template <class... Tickets>
std::array<const rootmesh_ticket *, sizeof...(Tickets)> natives(const Tickets &...tickets) {
    static_assert((std::is_base_of_v<AnyTicket, Tickets> && ...), "when_all takes tickets, or one vector of them");
    return {tickets.native()...};
}

template <class Kind>
std::vector<const rootmesh_ticket *> natives(const std::vector<Kind> &tickets) {
    std::vector<const rootmesh_ticket *> all;
    all.reserve(tickets.size());
    for (const AnyTicket &ticket : tickets) all.push_back(ticket.native());
    return all;
}

}  // namespace detail

/// The jobs that a step is to follow, from when_all.
template <class... Inputs>
class [[nodiscard]] All {
public:
    explicit All(const rootmesh_mesh *mesh, Inputs... inputs) : mesh_(mesh), inputs_(std::move(inputs)...) {}

    /// Submits a step that calls `code` once every input has succeeded, and returns its Ticket. If one fails, the step
    /// fails with that error or exception, and does not run.
    ///
    /// `code` takes each input's result, but for void ones, and may take a Job & first. A vector of tickets gives a
    /// vector of results. It may run more than once, unless it is `mutable` or needs a Ticket's result moved into it.
    template <class Function>
    auto then(Function code, detail::MaybeOptions options = {}) && {
        const auto inputs = std::apply([](const Inputs &...each) { return detail::natives(each...); }, inputs_);
        if (inputs.empty() && !mesh_) {
            throw Error(ROOTMESH_INVALID, "when_all has no ticket to tell the step's mesh by; use Mesh::when_all");
        }
        return detail::launch<false>(mesh_, inputs.data(), inputs.size(), options, std::move(code), std::move(inputs_));
    }

private:
    const rootmesh_mesh *mesh_;
    std::tuple<Inputs...> inputs_;
};

/// Joins tickets, or one vector of them, for All::then. Move a Ticket in, or copy a SharedTicket.
template <class... Inputs>
All<Inputs...> when_all(Inputs... inputs) {
    return All<Inputs...>(nullptr, std::move(inputs)...);
}

}  // namespace rootmesh

#endif
