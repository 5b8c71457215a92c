// What a job's code sees of its job, and what becomes of its exceptions.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_JOB_HPP
#define ROOTMESH_JOB_HPP

#include <chrono>
#include <cstdint>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <string_view>

#include "handle.hpp"

namespace rootmesh {

/// How far a running job has got, in units of its own choosing.
struct Progress {
    std::uint64_t done = 0, total = 0;
};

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
    /// When this attempt is stopped by its timeout or the job's deadline, if ever.
    std::optional<std::chrono::system_clock::time_point> deadline() const noexcept {
        const std::chrono::milliseconds since(rootmesh_job_deadline(job_));
        if (since.count() == 0) return std::nullopt;
        return std::chrono::system_clock::time_point(since);
    }
    bool is_cancelled() const noexcept { return rootmesh_job_is_cancelled(job_); }
    /// Says how far the job has got, for its ticket and Mesh::find to show.
    void progress(std::uint64_t done, std::uint64_t total) const noexcept { rootmesh_job_progress(job_, done, total); }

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

inline constexpr const char *exception_kind = "std::exception_ptr";

/// Runs a job's code, and makes its exception the job's error.
template <class Body>
rootmesh_status attempt(rootmesh_job *job, Body body) noexcept {
    const Callback callback;
    const auto keep_exception = [job] {
        void *thrown = new (std::nothrow) std::exception_ptr(std::current_exception());
        publish();
        rootmesh_job_set_cause(job, exception_kind, thrown, destroy<std::exception_ptr>);
    };
    try {
        body();
        return ROOTMESH_OK;
    } catch (const TaskError &error) {
        keep_exception();
        return error.fail(job);
    } catch (const std::exception &error) {
        keep_exception();
        return rootmesh_job_fail(job, error.what());
    } catch (...) {
        keep_exception();
        return rootmesh_job_fail(job, "the job threw something that is not a std::exception");
    }
}

}  // namespace detail

}  // namespace rootmesh

#endif
