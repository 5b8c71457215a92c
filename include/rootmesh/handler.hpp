// What runs named jobs: functions, commands and worker processes.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_HANDLER_HPP
#define ROOTMESH_HANDLER_HPP

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "job.hpp"
#include "options.hpp"

namespace rootmesh {

namespace detail {

/// Calls a handler, which returns nothing, text, or a contiguous container.
template <class Function, class... State>
void answer(rootmesh_job *native, Function &function, State &...state) {
    Job job(native);
    using Result = decltype(function(state..., job));
    if constexpr (std::is_void_v<Result>) {
        function(state..., job);
    } else if constexpr (std::is_convertible_v<Result, std::string_view>) {
        job.write(function(state..., job));
    } else {
        const auto &result = function(state..., job);
        static_assert(std::is_trivially_copyable_v<std::decay_t<decltype(*result.data())>>, "a result is plain bytes");
        check(rootmesh_job_write(native, result.data(), result.size() * sizeof *result.data()));
    }
}

template <class Function>
rootmesh_status handle(rootmesh_job *job, void *data) noexcept {
    return attempt(job, [&] { answer(job, unbox<Function>(data)); });
}

}  // namespace detail

/// What runs the jobs of one name, with its settings.
class Handler : public detail::Handle<rootmesh_handler, rootmesh_handler_free> {
public:
    using Handle::Handle;

    /// `code(Job &)` returns text, a contiguous container or nothing. It runs on several threads at once.
    template <class Function>
    static Handler function(Function code) {
        return of(detail::handle<const Function>, std::move(code));
    }

    /// `build()` makes each worker's state on that worker's thread, for `code(State &, Job &)`.
    template <class Build, class Function>
    static Handler with_state(Build build, Function code) {
        using Both = std::pair<Build, Function>;
        using State = decltype(build());
        const auto run = [](rootmesh_job *job, void *data) noexcept {
            State &state = detail::unbox<State>(rootmesh_job_state(job));
            return detail::attempt(job, [&] { detail::answer(job, detail::unbox<const Both>(data).second, state); });
        };
        const auto make = [](rootmesh_job *job, void *data, void **state) noexcept {
            return detail::attempt(job, [&] { *state = new State(detail::unbox<const Both>(data).first()); });
        };
        Handler handler = of(run, Both(std::move(build), std::move(code)));
        check(rootmesh_handler_set_state(handler.native(), make, detail::destroy<State>));
        return handler;
    }

    /// A child process for each job: the payload is its standard input, and the result its standard output.
    static Handler command(const std::vector<std::string> &argv) { return child(rootmesh_handler_command, argv); }
    /// A child process for each worker, such as one that calls worker_main.
    static Handler process(const std::vector<std::string> &argv) { return child(rootmesh_handler_process, argv); }

    ROOTMESH_SETTER(Handler, options(const Options &all), check(rootmesh_handler_set_options(native(), all.native())))
    ROOTMESH_SETTER(Handler, max_running(std::size_t jobs), check(rootmesh_handler_set_max_running(native(), jobs)))
    ROOTMESH_SETTER(Handler, global_max_running(std::size_t jobs),
                    check(rootmesh_handler_set_global_max_running(native(), jobs)))
    ROOTMESH_SETTER(Handler, rate(std::size_t starts, Duration period),
                    check(rootmesh_handler_set_rate(native(), starts, period.milliseconds)))
    ROOTMESH_SETTER(Handler, retire_after(std::uint64_t jobs), check(rootmesh_handler_set_retire_after(native(), jobs)))
    ROOTMESH_SETTER(Handler, start_timeout(Duration time),
                    check(rootmesh_handler_set_start_timeout(native(), time.milliseconds)))
    ROOTMESH_SETTER(Handler, processes(std::size_t count), check(rootmesh_handler_set_processes(native(), count)))
    ROOTMESH_SETTER(Handler, extended_frames(bool yes), check(rootmesh_handler_set_extended_frames(native(), yes)))
    ROOTMESH_SETTER(Handler, max_memory(std::uint64_t bytes), check(rootmesh_handler_set_max_memory(native(), bytes)))
    ROOTMESH_SETTER(Handler, max_cpu_time(Duration time),
                    check(rootmesh_handler_set_max_cpu_time(native(), time.milliseconds)))
    ROOTMESH_SETTER(Handler, env(const std::string &name, const std::string &value),
                    check(rootmesh_handler_set_env(native(), name.c_str(), value.c_str())))
    ROOTMESH_SETTER(Handler, directory(const std::string &path),
                    check(rootmesh_handler_set_directory(native(), path.c_str())))

private:
    template <class Data>
    static Handler of(rootmesh_job_fn run, Data data) {
        void *boxed = detail::box(std::move(data));
        return Handler(detail::fetch<rootmesh_handler *>(rootmesh_handler_function, run, boxed, detail::destroy<Data>));
    }

    static Handler child(decltype(&rootmesh_handler_command) make, const std::vector<std::string> &argv) {
        std::vector<const char *> words;
        for (const std::string &word : argv) words.push_back(word.c_str());
        words.push_back(nullptr);
        return Handler(detail::fetch<rootmesh_handler *>(make, words.data()));
    }
};

/// Makes this process the child of a process handler, until its input ends. `code` is as for Handler::function, but
/// runs on this thread only, and so may be `mutable`.
template <class Function>
void worker_main(Function code) {
    check(rootmesh_worker_main(detail::handle<Function>, &code));
}

}  // namespace rootmesh

#endif
