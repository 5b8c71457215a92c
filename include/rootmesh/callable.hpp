// Makes a job of a callable and its arguments, and decides whether it can run more than once.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_CALLABLE_HPP
#define ROOTMESH_CALLABLE_HPP

#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "ticket.hpp"

namespace rootmesh {

namespace detail {

/// How a job passes something that it holds. `lend` leaves it whole for another run, and `give` may move it. Each
/// returns a tuple of one argument, or of none for the ticket of a void job.
template <class Held>
struct Pass;

/// An argument of Mesh::submit.
template <class T>
struct Bound {
    T value;
};

template <class T>
struct Pass<Bound<T>> {
    static constexpr bool can_lend = true;
    static std::tuple<const T &> lend(const Bound<T> &held) { return {held.value}; }
    static std::tuple<T &&> give(Bound<T> &held) { return {std::move(held.value)}; }
};

template <class T>
struct Pass<SharedTicket<T>> {
    static constexpr bool can_lend = true;
    static auto lend([[maybe_unused]] const AnyTicket &input) {
        if constexpr (std::is_void_v<T>) {
            return std::tuple<>();
        } else if constexpr (std::is_same_v<T, Bytes>) {
            return std::tuple<std::string>(wait(input.native()));
        } else {
            return std::tuple<const T &>(read<T>(input.native()));
        }
    }
    static auto give(const AnyTicket &input) { return lend(input); }
};

template <class T>
struct Pass<Ticket<T>> : Pass<SharedTicket<T>> {
    static auto give([[maybe_unused]] const Ticket<T> &input) {
        if constexpr (std::is_void_v<T>) {
            return std::tuple<>();
        } else {
            return std::tuple<decltype(input.get())>(input.get());
        }
    }
};

template <template <class> class Kind, class T>
struct Pass<std::vector<Kind<T>>> {
    using Value = std::conditional_t<std::is_same_v<T, Bytes>, std::string, T>;
    static constexpr bool can_lend = std::is_void_v<T> || std::is_copy_constructible_v<Value>;

    // The return types are spelled out, so that asking for them copies no result that cannot be copied.
    using Passed = std::conditional_t<std::is_void_v<T>, std::tuple<>, std::tuple<std::vector<Value>>>;
    static Passed lend(const std::vector<Kind<T>> &inputs) {
        return gather(inputs, [](const auto &input) { return Pass<Kind<T>>::lend(input); });
    }
    static Passed give(const std::vector<Kind<T>> &inputs) {
        return gather(inputs, [](const auto &input) { return Pass<Kind<T>>::give(input); });
    }

    template <class One>
    static Passed gather([[maybe_unused]] const std::vector<Kind<T>> &inputs, [[maybe_unused]] One one) {
        Passed passed;
        if constexpr (!std::is_void_v<T>) {
            std::get<0>(passed).reserve(inputs.size());
            for (const auto &input : inputs) std::get<0>(passed).push_back(std::get<0>(one(input)));
        }
        return passed;
    }
};

/// Whether `Function` takes the arguments in a tuple, alone or after a Job &.
template <class Function, class Tuple>
struct Takes;

template <class Function, class... Arguments>
struct Takes<Function, std::tuple<Arguments...>>
    : std::disjunction<std::is_invocable<Function, Arguments...>, std::is_invocable<Function, Job &, Arguments...>> {};

template <class Function, class... Arguments>
auto call(Function &&code, [[maybe_unused]] Job &job, std::tuple<Arguments...> &&arguments) {
    if constexpr (std::is_invocable_v<Function, Arguments...>) {
        return std::apply(std::forward<Function>(code), std::move(arguments));
    } else {
        static_assert(std::is_invocable_v<Function, Job &, Arguments...>,
                      "a job takes its arguments or its inputs' results, by value or as const & or &&, and may take a "
                      "Job & before them; pass std::ref(x) for a reference");
        return std::apply(std::forward<Function>(code), std::tuple_cat(std::tie(job), std::move(arguments)));
    }
}

/// A callable with what it is to be called on. It runs at most once if it is told to, or if a run uses either up.
template <bool Once, class Function, class... Held>
class Task {
    using Lent = decltype(std::tuple_cat(Pass<Held>::lend(std::declval<const Held &>())...));

public:
    static constexpr bool can_repeat =
        std::conjunction_v<std::bool_constant<(!Once && ... && Pass<Held>::can_lend)>, Takes<const Function &, Lent>>;

    Task(Function &&code, std::tuple<Held...> &&held) : code_(std::move(code)), held_(std::move(held)) {}

    auto run(Job &job) {
        if constexpr (can_repeat) {
            const auto lend = [](const Held &...held) { return std::tuple_cat(Pass<Held>::lend(held)...); };
            return detail::call(std::as_const(code_), job, std::apply(lend, held_));
        } else {
            const auto give = [](Held &...held) { return std::tuple_cat(Pass<Held>::give(held)...); };
            return detail::call(std::move(code_), job, std::apply(give, held_));
        }
    }

private:
    Function code_;
    std::tuple<Held...> held_;
};

/// Submits `code` to run on `held` once `count` inputs have succeeded, and returns a Ticket of what it returns.
template <bool Once, class Function, class... Held>
auto launch(const rootmesh_mesh *mesh, const rootmesh_ticket *const *inputs, std::size_t count, MaybeOptions options,
            Function code, std::tuple<Held...> held) {
    using Own = Task<Once, Function, Held...>;
    using T = decltype(std::declval<Own &>().run(std::declval<Job &>()));
    const rootmesh_job_fn run = [](rootmesh_job *native, void *data) noexcept {
        return attempt(native, [&] {
            Job job(native);
            if constexpr (std::is_void_v<T>) {
                unbox<Own>(data).run(job);
            } else {
                void *result = new Kept<T>(unbox<Own>(data).run(job));
                check(rootmesh_job_hand_over(native, result, 0, result, destroy<Kept<T>>));
            }
        });
    };
    void *task = new Own(std::move(code), std::move(held));
    return Ticket<T>(fetch<rootmesh_ticket *>(rootmesh_mesh_submit_fn_after, mesh, inputs, count, run, task,
                                              destroy<Own>, !Own::can_repeat, options.native));
}

/// Submits a job that follows none, and keeps a copy of each argument, or what is moved from it.
template <bool Once, class Function, class... Arguments>
auto bind(const rootmesh_mesh *mesh, Function &code, MaybeOptions options, Arguments &&...arguments) {
    return detail::launch<Once>(
        mesh, nullptr, 0, options, std::move(code),
        std::make_tuple(Bound<std::decay_t<Arguments>>{std::forward<Arguments>(arguments)}...));
}

template <class... Arguments>
inline constexpr bool begins_with_options = false;
template <class First, class... Rest>
inline constexpr bool begins_with_options<First, Rest...> = std::is_same_v<std::decay_t<First>, Options>;

template <bool Once, class Function, class... Arguments>
auto submit(const rootmesh_mesh *mesh, Function &code, Arguments &&...arguments) {
    if constexpr (begins_with_options<Arguments...>) {
        return detail::bind<Once>(mesh, code, std::forward<Arguments>(arguments)...);
    } else {
        return detail::bind<Once>(mesh, code, {}, std::forward<Arguments>(arguments)...);
    }
}

}  // namespace detail

}  // namespace rootmesh

#endif
