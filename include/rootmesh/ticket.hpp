// The submitter's end of a job.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_TICKET_HPP
#define ROOTMESH_TICKET_HPP

#include <chrono>
#include <cstdint>
#include <future>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "options.hpp"
#include "outcome.hpp"

namespace rootmesh {

namespace detail {

/// What a ticket does whatever its result's type.
class AnyTicket : public Handle<rootmesh_ticket, rootmesh_ticket_free> {
public:
    using Handle::Handle;
    AnyTicket() noexcept : Handle(nullptr) {}

    bool valid() const noexcept { return native() != nullptr; }
    std::uint64_t id() const noexcept { return rootmesh_ticket_id(native()); }
    bool is_done() const noexcept { return wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
    bool cancel() const noexcept { return rootmesh_ticket_cancel(native()); }
    std::string json() const { return fetch_text(rootmesh_ticket_json, native()); }

    /// What the job has last reported, while it runs in this process.
    std::optional<Progress> progress() const noexcept {
        Progress last;
        if (rootmesh_ticket_progress(native(), &last.done, &last.total) != ROOTMESH_OK) return std::nullopt;
        return last;
    }

    void wait() const noexcept { wait_for(forever); }
    std::future_status wait_for(Duration timeout) const noexcept {
        const bool done = rootmesh_ticket_done_within(native(), timeout.milliseconds);
        observe();
        return done ? std::future_status::ready : std::future_status::timeout;
    }
    template <class Clock, class Unit>
    std::future_status wait_until(std::chrono::time_point<Clock, Unit> time) const {
        return wait_for(time - Clock::now());
    }
};

}  // namespace detail

template <class... Inputs>
class All;

/// A ticket that can be copied. Any number of threads and steps read its result in place.
template <class T = Bytes>
class SharedTicket : public detail::AnyTicket {
public:
    using AnyTicket::AnyTicket;
    SharedTicket() = default;
    SharedTicket(const SharedTicket &other) noexcept
        : AnyTicket(other.valid() ? rootmesh_ticket_share(other.native()) : nullptr) {}
    SharedTicket(SharedTicket &&) = default;
    SharedTicket &operator=(SharedTicket other) noexcept {
        AnyTicket::operator=(std::move(other));
        return *this;
    }

    /// Waits, and gives a const T &, or for Bytes a std::string_view, which lasts as long as any copy of this ticket.
    decltype(auto) get() const { return detail::read<T>(native()); }

    /// Submits `code(result)` as a step that follows this job. See All::then.
    template <class Function>
    auto then(Function code, detail::MaybeOptions options = {}) const {
        return All<SharedTicket>(nullptr, *this).then(std::move(code), options);
    }
};

/// Gets a job's one outcome, as a std::future would. Destroying it never blocks, and lets the job run. It may outlive
/// its mesh.
template <class T = Bytes>
class Ticket : public detail::AnyTicket {
public:
    using AnyTicket::AnyTicket;

    /// Both wait, and are then as in Outcome.
    auto get() const { return Outcome<T>(native()).get(); }
    std::string_view view() const & { return Outcome<T>(native()).view(); }
    std::string_view view() const && = delete;

    /// Gives up this ticket for one that can be copied.
    SharedTicket<T> share() noexcept {
        SharedTicket<T> shared;
        std::swap<AnyTicket>(shared, *this);
        return shared;
    }

    /// Gives up this ticket to a step, `code(result)`, that follows its job. See All::then.
    template <class Function>
    auto then(Function code, detail::MaybeOptions options = {}) && {
        return All<Ticket>(nullptr, std::move(*this)).then(std::move(code), options);
    }

    /// Calls `callback(Outcome<T>)` once, on the thread that ends the job. An exception that leaves it is dropped.
    template <class Function>
    void on_done(Function callback) const {
        const auto run = [](const rootmesh_ticket *ticket, void *data) {
            const Outcome<T> outcome(ticket);
            detail::contain([&] { detail::unbox<Function>(data)(outcome); });
        };
        check(rootmesh_ticket_on_done(native(), run, detail::box(std::move(callback)), detail::destroy<Function>));
    }
};

namespace detail {

/// Appends a ticket for each payload, and only then throws, so that no accepted job is left without its ticket.
template <class Submit, class Target, class Strings>
void submit_batch(Submit how, Target target, const std::string &handler, const Strings &payloads, MaybeOptions options,
                  std::vector<Ticket<>> &tickets) {
    std::vector<const void *> starts;
    std::vector<std::size_t> lengths;
    for (const std::string_view payload : payloads) {
        starts.push_back(payload.data());
        lengths.push_back(payload.size());
    }
    std::vector<rootmesh_ticket *> handles(starts.size());
    tickets.reserve(tickets.size() + handles.size());
    const rootmesh_status status =
        how(target, handler.c_str(), starts.data(), lengths.data(), starts.size(), options.native, handles.data());
    for (rootmesh_ticket *handle : handles) tickets.emplace_back(handle);
    check(status);
}

}  // namespace detail

}  // namespace rootmesh

#endif
