// Reading the result of a job, or throwing its error.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_OUTCOME_HPP
#define ROOTMESH_OUTCOME_HPP

#include <atomic>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "job.hpp"

namespace rootmesh {

/// In place of a type: the result of a named handler.
struct Bytes;

namespace detail {

/// A typed job's result. Either the first thread to ask takes it, or any number read it in place.
template <class T>
class Kept {
public:
    explicit Kept(T &&made) : value_(std::in_place, std::move(made)) {}

    T take() {
        if (claim(Use::taken) != Use::none) throw refusal();
        T value(std::move(*value_));
        value_.reset();
        return value;
    }

    const T &read() {
        if (claim(Use::read) == Use::taken) throw refusal();
        return *value_;
    }

private:
    enum class Use { none, taken, read };

    /// Returns the use that came first, if another did.
    Use claim(Use wanted) noexcept {
        Use first = Use::none;
        use_.compare_exchange_strong(first, wanted);
        return first;
    }
    Error refusal() const {
        return {ROOTMESH_INVALID, use_ == Use::taken ? "the job's result has been taken already"
                                                     : "the job's result is shared; read it through a SharedTicket"};
    }

    std::optional<T> value_;
    std::atomic<Use> use_{Use::none};
};

/// Waits for a job's result, or throws what the job threw, or else its Error.
inline std::string_view wait(const rootmesh_ticket *ticket) {
    const std::uint8_t *bytes = nullptr;
    std::size_t length = 0;
    const rootmesh_status status = rootmesh_ticket_wait(ticket, ROOTMESH_FOREVER, &bytes, &length);
    observe();
    if (void *thrown = status == ROOTMESH_FAILED ? rootmesh_ticket_cause(ticket, exception_kind) : nullptr) {
        std::rethrow_exception(unbox<std::exception_ptr>(thrown));
    }
    check(status);
    return {reinterpret_cast<const char *>(bytes), length};
}

template <class T>
Kept<T> &kept(const rootmesh_ticket *ticket) {
    return unbox<Kept<T>>(const_cast<char *>(wait(ticket).data()));
}

/// The result where it lies: a std::string_view, a const T &, or nothing.
template <class T>
decltype(auto) read(const rootmesh_ticket *ticket) {
    if constexpr (std::is_same_v<T, Bytes>) {
        return wait(ticket);
    } else if constexpr (std::is_void_v<T>) {
        wait(ticket);
    } else {
        return kept<T>(ticket).read();
    }
}

}  // namespace detail

/// The outcome of a job that is done, lent to a callback.
template <class T>
class Outcome {
public:
    explicit Outcome(const rootmesh_ticket *ticket) noexcept : ticket_(ticket) {}

    /// The result; or throws what a typed job threw, or else the job's Error. Bytes come as a std::string; a typed
    /// result is moved out, once.
    auto get() const {
        if constexpr (std::is_same_v<T, Bytes>) {
            return std::string(detail::wait(ticket_));
        } else if constexpr (std::is_void_v<T>) {
            detail::wait(ticket_);
        } else {
            return detail::kept<T>(ticket_).take();
        }
    }

    /// As get, for Bytes and with no copy. The ticket owns them.
    std::string_view view() const {
        static_assert(std::is_same_v<T, Bytes>, "only a named handler's result is bytes");
        return detail::wait(ticket_);
    }

private:
    const rootmesh_ticket *ticket_;
};

}  // namespace rootmesh

#endif
