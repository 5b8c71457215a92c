// Rootmesh for C++17, header-only, over rootmesh.h, which documents each call in full.
//
// Each class owns one C handle, frees it, and can be moved but not copied; native() lends it to the C API. A call that
// fails throws rootmesh::Error. No exception of yours unwinds into the library: one from a job becomes that job's
// error.
//
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_HPP
#define ROOTMESH_HPP

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <future>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "rootmesh.h"

// Defines a setter that can be chained. On a variable it returns that variable. On a temporary it returns the object by
// value, since a reference would dangle once the statement ends.
#define ROOTMESH_SETTER(Class, signature, call) \
    Class &signature & { return call, *this; }  \
    Class signature && { return call, std::move(*this); }

namespace rootmesh {

/// A call that failed, or the outcome of a job that has no result.
class Error : public std::runtime_error {
public:
    Error(rootmesh_status status, const std::string &message) : std::runtime_error(message), status_(status) {}
    rootmesh_status status() const noexcept { return status_; }

private:
    rootmesh_status status_;
};

/// Throws unless a C call succeeded.
inline void check(rootmesh_status status) {
    if (status != ROOTMESH_OK) throw Error(status, rootmesh_last_error());
}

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

inline constexpr Duration forever = std::chrono::hours::max();

enum class Priority { low = ROOTMESH_PRIORITY_LOW, normal = ROOTMESH_PRIORITY_NORMAL, high = ROOTMESH_PRIORITY_HIGH };
enum class Role { any, root, leaf, joining, leaving };
enum class JobState { any, waiting, scheduled, running, failed, succeeded };
enum class Durability { power_cut, process_crash };
enum class LogLevel { error = ROOTMESH_LOG_ERROR, warn, info, debug, trace };
enum class Order { random, ascending, descending };
enum class Runner { threads, simulator };
enum class Delays { random, unit };

using Event = rootmesh_event;
using Link = rootmesh_link;

namespace detail {

template <class T, void (*Free)(T *)>
class Handle {
public:
    /// Takes over a handle from the C API.
    explicit Handle(T *handle) noexcept : handle_(handle) {}
    T *native() const noexcept { return handle_.get(); }

private:
    struct Deleter {
        void operator()(T *handle) const noexcept { Free(handle); }
    };
    std::unique_ptr<T, Deleter> handle_;
};

/// Calls a C function whose last argument takes its result.
template <class T, class Function, class... Arguments>
T fetch(Function function, Arguments... arguments) {
    T value{};
    check(function(arguments..., &value));
    return value;
}

/// As fetch, but the status `absent` is no error.
template <class T, class Function, class... Arguments>
std::optional<T> fetch_unless(rootmesh_status absent, Function function, Arguments... arguments) {
    T value{};
    const rootmesh_status status = function(arguments..., &value);
    if (status == absent) return std::nullopt;
    check(status);
    return value;
}

template <class Function, class... Arguments>
std::string fetch_text(Function function, Arguments... arguments) {
    return Handle<char, rootmesh_string_free>(fetch<char *>(function, arguments...)).native();
}

/// User data: box makes it, unbox reads it, and destroy is its destructor.
template <class T>
void *box(T value) {
    return new T(std::move(value));
}

template <class T>
T &unbox(void *data) noexcept {
    return *static_cast<T *>(data);
}

template <class T>
void destroy(void *data) noexcept {
    delete static_cast<T *>(data);
}

/// A typed job's result, which only the first thread to ask may take.
template <class T>
struct Kept {
    explicit Kept(T &&made) : value(std::in_place, std::move(made)) {}
    std::optional<T> value;
    std::atomic<bool> taken{false};
};

/// Runs code whose exception has nobody to go to.
template <class Body>
void contain(Body body) noexcept {
    try {
        body();
    } catch (...) {
    }
}

/// Runs a job's code, and makes its exception the job's error.
template <class Body>
rootmesh_status attempt(rootmesh_job *job, Body body) noexcept {
    try {
        body();
        return ROOTMESH_OK;
    } catch (const std::exception &error) {
        return rootmesh_job_fail(job, error.what());
    } catch (...) {
        return rootmesh_job_fail(job, "the job threw something that is not a std::exception");
    }
}

inline std::string_view wait(const rootmesh_ticket *ticket) {
    const std::uint8_t *bytes = nullptr;
    std::size_t length = 0;
    check(rootmesh_ticket_wait(ticket, ROOTMESH_FOREVER, &bytes, &length));
    return {reinterpret_cast<const char *>(bytes), length};
}

}  // namespace detail

/// One run of a job. It is valid until the function that was given it returns.
class Job {
public:
    explicit Job(rootmesh_job *job) noexcept : job_(job) {}
    rootmesh_job *native() const noexcept { return job_; }

    std::string_view payload() const noexcept {
        std::size_t length = 0;
        const std::uint8_t *bytes = rootmesh_job_payload(job_, &length);
        return {reinterpret_cast<const char *>(bytes), length};
    }
    std::uint64_t id() const noexcept { return rootmesh_job_id(job_); }
    /// No other job of any mesh has this, and every attempt has the same: use it for idempotence.
    std::string uid() const { return rootmesh_job_uid(job_); }
    std::optional<std::string> key() const {
        std::size_t length = 0;
        const char *text = rootmesh_job_key(job_, &length);
        return text ? std::optional<std::string>(std::in_place, text, length) : std::nullopt;
    }
    std::uint32_t attempt() const noexcept { return rootmesh_job_attempt(job_); }
    std::uint64_t node() const noexcept { return rootmesh_job_node(job_); }
    std::uint64_t fence() const noexcept { return rootmesh_job_fence(job_); }
    std::chrono::system_clock::time_point slot() const noexcept {
        return std::chrono::system_clock::time_point(std::chrono::milliseconds(rootmesh_job_slot(job_)));
    }
    bool is_cancelled() const noexcept { return rootmesh_job_is_cancelled(job_); }

    /// A handler may return its result, or build it with these three.
    void write(std::string_view bytes) { check(rootmesh_job_write(job_, bytes.data(), bytes.size())); }
    std::uint8_t *extend(std::size_t length) {
        return detail::fetch<std::uint8_t *>(rootmesh_job_extend, job_, length);
    }
    void truncate(std::size_t length) { check(rootmesh_job_truncate(job_, length)); }

    /// Gives up the worker once the function returns. The job is then tried again, if it has attempts left.
    void crash(const std::string &cause) noexcept { rootmesh_job_crash(job_, cause.c_str()); }

private:
    rootmesh_job *job_;
};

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

/// Calls a typed job, which may take its Job or nothing.
template <class Function>
auto call(const Function &function, [[maybe_unused]] Job &job) {
    static_assert(std::is_invocable_v<const Function &, Job &> || std::is_invocable_v<const Function &>,
                  "a job takes a Job & or nothing, and cannot be `mutable`, since it may run more than once");
    if constexpr (std::is_invocable_v<const Function &, Job &>) {
        return function(job);
    } else {
        return function();
    }
}

}  // namespace detail

/// Options for a job, or for all jobs of a handler or schedule.
class Options : public detail::Handle<rootmesh_options, rootmesh_options_free> {
public:
    Options() : Handle(rootmesh_options_new()) {}
    ROOTMESH_SETTER(Options, deadline(Duration time), set(rootmesh_options_set_deadline, time.milliseconds))
    ROOTMESH_SETTER(Options, timeout(Duration time), set(rootmesh_options_set_timeout, time.milliseconds))
    ROOTMESH_SETTER(Options, delay(Duration time), set(rootmesh_options_set_delay, time.milliseconds))
    ROOTMESH_SETTER(Options, attempts(std::uint32_t count), set(rootmesh_options_set_attempts, count))
    ROOTMESH_SETTER(Options, backoff(Duration time), set(rootmesh_options_set_backoff, time.milliseconds))
    ROOTMESH_SETTER(Options, max_backoff(Duration time), set(rootmesh_options_set_max_backoff, time.milliseconds))
    ROOTMESH_SETTER(Options, retry_on_error(bool retry), set(rootmesh_options_set_retry_on_error, retry))
    ROOTMESH_SETTER(Options, retry_on_timeout(bool retry), set(rootmesh_options_set_retry_on_timeout, retry))
    ROOTMESH_SETTER(Options, fence(std::uint64_t epoch), set(rootmesh_options_set_fence, epoch))
    ROOTMESH_SETTER(Options, priority(Priority level),
                    set(rootmesh_options_set_priority, static_cast<std::int32_t>(level)))
    ROOTMESH_SETTER(Options, key(const std::string &text), set(rootmesh_options_set_key, text.c_str()))
    ROOTMESH_SETTER(Options, wait_for_room(bool wait), set(rootmesh_options_set_wait_for_room, wait))

private:
    template <class Setter, class Value>
    void set(Setter setter, Value value) {
        check(setter(native(), value));
    }
};

namespace detail {

/// An argument that is Options or is left out.
struct MaybeOptions {
    MaybeOptions() = default;
    MaybeOptions(const Options &options) noexcept : native(options.native()) {}
    const rootmesh_options *native = nullptr;
};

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
    ROOTMESH_SETTER(Handler, retire_after(std::uint64_t jobs), check(rootmesh_handler_set_retire_after(native(), jobs)))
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

/// In place of a type: the result of a named handler.
struct Bytes;

/// The outcome of a job that is done, lent to a callback.
template <class T>
class Outcome {
public:
    explicit Outcome(const rootmesh_ticket *ticket) noexcept : ticket_(ticket) {}

    /// The result, or throws the job's Error. Bytes come as a std::string; a typed result is moved out, once.
    auto get() const {
        [[maybe_unused]] const std::string_view bytes = detail::wait(ticket_);
        if constexpr (std::is_same_v<T, Bytes>) {
            return std::string(bytes);
        } else if constexpr (!std::is_void_v<T>) {
            auto &kept = detail::unbox<detail::Kept<T>>(const_cast<char *>(bytes.data()));
            if (kept.taken.exchange(true)) throw Error(ROOTMESH_INVALID, "the job's result has been taken already");
            T value(std::move(*kept.value));
            kept.value.reset();
            return value;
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

/// Gets a job's one outcome, as a std::future would. Destroying it never blocks, and lets the job run. It may outlive
/// its mesh.
template <class T = Bytes>
class Ticket : public detail::Handle<rootmesh_ticket, rootmesh_ticket_free> {
public:
    using Handle::Handle;
    Ticket() noexcept : Handle(nullptr) {}

    bool valid() const noexcept { return native() != nullptr; }
    std::uint64_t id() const noexcept { return rootmesh_ticket_id(native()); }
    bool is_done() const noexcept { return rootmesh_ticket_done_within(native(), 0); }
    bool cancel() const noexcept { return rootmesh_ticket_cancel(native()); }

    void wait() const noexcept { wait_for(forever); }
    std::future_status wait_for(Duration timeout) const noexcept {
        const bool done = rootmesh_ticket_done_within(native(), timeout.milliseconds);
        return done ? std::future_status::ready : std::future_status::timeout;
    }
    template <class Clock, class Unit>
    std::future_status wait_until(std::chrono::time_point<Clock, Unit> time) const {
        return wait_for(time - Clock::now());
    }

    /// Both wait, and are then as in Outcome.
    auto get() const { return Outcome<T>(native()).get(); }
    std::string_view view() const & { return Outcome<T>(native()).view(); }
    std::string_view view() const && = delete;
    std::string json() const { return detail::fetch_text(rootmesh_ticket_json, native()); }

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

/// Tells an event loop which jobs are done: fd() is readable while next() has a tag.
class Queue : public detail::Handle<rootmesh_queue, rootmesh_queue_free> {
public:
    Queue() : Handle(detail::fetch<rootmesh_queue *>(rootmesh_queue_new)) {}
    int fd() const noexcept { return rootmesh_queue_fd(native()); }
    template <class T>
    void watch(const Ticket<T> &ticket, std::uint64_t tag) const {
        check(rootmesh_queue_watch(native(), ticket.native(), tag));
    }
    std::optional<std::uint64_t> next() const {
        return detail::fetch_unless<std::uint64_t>(ROOTMESH_PENDING, rootmesh_queue_next, native());
    }
};

/// One listener's stream of events.
class Events : public detail::Handle<rootmesh_events, rootmesh_events_free> {
public:
    using Handle::Handle;
    /// The next event, which lasts until the next call; null if none comes in time or the stream has ended.
    const Event *next(Duration timeout = forever) {
        const Event *event = nullptr;
        const rootmesh_status status = rootmesh_events_next(native(), timeout.milliseconds, &event);
        ended_ = status == ROOTMESH_SHUT_DOWN;
        if (!ended_ && status != ROOTMESH_PENDING) check(status);
        return event;
    }
    bool has_ended() const noexcept { return ended_; }

private:
    bool ended_ = false;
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

/// A copy of a rootmesh_stored_job, which documents the fields.
struct StoredJob {
    using Time = std::optional<std::chrono::system_clock::time_point>;

    explicit StoredJob(const rootmesh_stored_job &job)
        : id(job.id), retry_of(job.retry_of), uid(job.uid ? job.uid : ""), handler(job.handler), options(job.options),
          errors(job.errors), state(static_cast<JobState>(job.state)), attempts(job.attempts),
          accepted(time(job.accepted)), due(time(job.due)), ended(time(job.ended)) {
        if (job.error) error.emplace(job.status, job.error);
        if (job.payload) payload.emplace(reinterpret_cast<const char *>(job.payload), job.payload_length);
    }

    std::uint64_t id, retry_of;
    std::string uid, handler, options, errors;
    JobState state;
    std::uint32_t attempts;
    Time accepted, due, ended;
    std::optional<Error> error;
    std::optional<std::string> payload;

private:
    static Time time(std::uint64_t milliseconds) {
        return milliseconds ? Time(std::in_place, std::chrono::milliseconds(milliseconds)) : std::nullopt;
    }
};

/// Some of the jobs that a Filter admits, newest first.
struct Page {
    std::vector<StoredJob> jobs;
    /// For Filter::after, unless this is the last page.
    std::optional<std::string> next;
};

/// Which jobs to list. By default, the newest 100 of any state and handler.
class Filter {
public:
    ROOTMESH_SETTER(Filter, state(JobState wanted), state_ = wanted)
    ROOTMESH_SETTER(Filter, handler(const std::string &name), handler_ = name)
    ROOTMESH_SETTER(Filter, limit(std::size_t jobs), limit_ = jobs)
    ROOTMESH_SETTER(Filter, after(const std::string &next), after_ = next)

private:
    friend class Mesh;
    JobState state_ = JobState::any;
    std::optional<std::string> handler_, after_;
    std::size_t limit_ = 0;
};

struct Leader {
    std::uint64_t node = 0, epoch = 0;
};

struct ShutdownReport {
    std::uint64_t cut_short = 0, abandoned = 0;
};

/// A running mesh, which any number of threads may use. Destroying it waits for every job that is running or ready, or
/// for `shutdown_timeout` if that is set.
class Mesh : public detail::Handle<rootmesh_mesh, rootmesh_mesh_free> {
public:
    using Handle::Handle;
    explicit Mesh(const Config &config)
        : Handle(detail::fetch<rootmesh_mesh *>(rootmesh_mesh_start, config.native())) {}
    Mesh() : Mesh(Config()) {}
    /// The mesh whose job, callback or leader task is running. Destroying this handle does not shut it down.
    static Mesh current() { return Mesh(detail::fetch<rootmesh_mesh *>(rootmesh_mesh_current)); }

    /// Submits a copy of `payload` to a named handler.
    Ticket<> submit(const std::string &handler, std::string_view payload, detail::MaybeOptions options = {}) const {
        return enter(rootmesh_mesh_submit_with, options, handler.c_str(), payload.data(), payload.size());
    }

    /// Moves a contiguous container in as the payload, with no copy.
    template <class Container>
    Ticket<> submit_owned(const std::string &handler, Container payload, detail::MaybeOptions options = {}) const {
        void *owner = detail::box(std::move(payload));
        const Container &kept = detail::unbox<Container>(owner);
        return enter(rootmesh_mesh_submit_owned, options, handler.c_str(), kept.data(),
                     kept.size() * sizeof *kept.data(), owner, detail::destroy<Container>);
    }

    /// Submits `code()` or `code(Job &)`, and returns a Ticket of what it returns. It may run more than once, even on
    /// two threads at a time and after its ticket is done, so capture by value.
    template <class Function, class = std::enable_if_t<!std::is_convertible_v<Function, std::string>>>
    auto submit(Function code, detail::MaybeOptions options = {}) const {
        using T = decltype(detail::call(code, std::declval<Job &>()));
        const rootmesh_job_fn run = [](rootmesh_job *native, void *data) noexcept {
            return detail::attempt(native, [&] {
                Job job(native);
                if constexpr (std::is_void_v<T>) {
                    detail::call(detail::unbox<Function>(data), job);
                } else {
                    void *result = new detail::Kept<T>(detail::call(detail::unbox<Function>(data), job));
                    check(rootmesh_job_hand_over(native, result, 0, result, detail::destroy<detail::Kept<T>>));
                }
            });
        };
        return enter<T>(rootmesh_mesh_submit_fn, options, run, detail::box(std::move(code)), detail::destroy<Function>);
    }

    /// Submits a copy of each string in a container.
    template <class Strings = std::vector<std::string>>
    std::vector<Ticket<>> submit_batch(const std::string &handler, const Strings &payloads,
                                       detail::MaybeOptions options = {}) const {
        std::vector<Ticket<>> tickets;
        detail::submit_batch(rootmesh_mesh_submit_batch, native(), handler, payloads, options, tickets);
        return tickets;
    }

    /// The store's jobs, or without one the unfinished jobs and those that are kept.
    Page jobs(const Filter &filter = {}) const {
        const auto text = [](const std::optional<std::string> &given) { return given ? given->c_str() : nullptr; };
        const detail::Handle<rootmesh_page, rootmesh_page_free> found(
            detail::fetch<rootmesh_page *>(rootmesh_mesh_jobs, native(), static_cast<std::int32_t>(filter.state_),
                                           text(filter.handler_), filter.limit_, text(filter.after_)));
        Page page;
        while (const auto *job = rootmesh_page_job(found.native(), page.jobs.size())) page.jobs.emplace_back(*job);
        if (const char *next = rootmesh_page_next(found.native())) page.next = next;
        return page;
    }
    StoredJob find(std::uint64_t job) const {
        using Found = detail::Handle<rootmesh_stored_job, rootmesh_stored_job_free>;
        return StoredJob(*Found(detail::fetch<rootmesh_stored_job *>(rootmesh_mesh_find, native(), job)).native());
    }
    Ticket<> collect(std::uint64_t job) const {
        return Ticket<>(detail::fetch<rootmesh_ticket *>(rootmesh_mesh_collect, native(), job));
    }
    /// Returns false if the job had its outcome already.
    bool cancel(std::uint64_t job) const { return detail::fetch<bool>(rootmesh_mesh_cancel, native(), job); }
    /// Submits a failed job again, and returns the new job's id.
    std::uint64_t retry(std::uint64_t job) const {
        return detail::fetch<std::uint64_t>(rootmesh_mesh_retry, native(), job);
    }

    std::vector<std::uint64_t> nodes(Role role = Role::any) const {
        std::vector<std::uint64_t> ids;
        for (;;) {
            const std::size_t room = ids.size();
            const auto number = static_cast<std::int32_t>(role);
            ids.resize(detail::fetch<std::size_t>(rootmesh_mesh_nodes, native(), number, ids.data(), room));
            if (ids.size() <= room) return ids;
        }
    }
    std::uint64_t add_node() const { return detail::fetch<std::uint64_t>(rootmesh_mesh_add_node, native()); }
    void crash(std::uint64_t node) const { check(rootmesh_mesh_crash(native(), node)); }
    void kill(std::uint64_t node) const { check(rootmesh_mesh_kill(native(), node)); }
    void leave(std::uint64_t node) const { check(rootmesh_mesh_leave(native(), node)); }
    void resign(std::uint64_t leader) const { check(rootmesh_mesh_resign(native(), leader)); }
    void crash_many(const std::vector<std::uint64_t> &ids) const {
        check(rootmesh_mesh_crash_many(native(), ids.data(), ids.size()));
    }
    void kill_many(const std::vector<std::uint64_t> &ids) const {
        check(rootmesh_mesh_kill_many(native(), ids.data(), ids.size()));
    }
    void wait_until_settled(Duration timeout = forever) const {
        check(rootmesh_mesh_wait_until_settled(native(), timeout.milliseconds));
    }
    Leader wait_for_leader(Duration timeout = forever) const {
        Leader leader;
        check(rootmesh_mesh_wait_for_leader(native(), timeout.milliseconds, &leader.node, &leader.epoch));
        return leader;
    }

    Events events() const { return Events(detail::fetch<rootmesh_events *>(rootmesh_mesh_events, native())); }
    std::string snapshot() const { return detail::fetch_text(rootmesh_mesh_snapshot, native()); }
    std::string metrics() const { return detail::fetch_text(rootmesh_mesh_metrics, native()); }
    std::uint64_t counter(const std::string &name) const {
        return detail::fetch<std::uint64_t>(rootmesh_mesh_counter, native(), name.c_str());
    }
    ShutdownReport shutdown(Duration timeout) const {
        ShutdownReport report;
        check(rootmesh_mesh_shutdown(native(), timeout.milliseconds, &report.cut_short, &report.abandoned));
        return report;
    }

private:
    template <class T = Bytes, class Submit, class... Arguments>
    Ticket<T> enter(Submit how, detail::MaybeOptions options, Arguments... arguments) const {
        return Ticket<T>(detail::fetch<rootmesh_ticket *>(how, native(), arguments..., options.native));
    }
};

#ifdef ROOTMESH_CLUSTER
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
#endif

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
    std::string json() const { return detail::fetch_text(rootmesh_election_json, native()); }
};

inline Election elect(const std::string &algorithm, const Network &network, const ElectOptions &options = {}) {
    return Election(
        detail::fetch<rootmesh_election *>(rootmesh_elect, algorithm.c_str(), network.native(), options.native()));
}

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

#undef ROOTMESH_SETTER

#endif
