// What is thrown: by a call that fails, and by a job that says what is to follow.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_ERROR_HPP
#define ROOTMESH_ERROR_HPP

#include <stdexcept>
#include <string>

#include "duration.hpp"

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

/// For a job or handler to throw. The job is tried again after its back-off, while it has attempts left.
class TaskError : public Error {
public:
    explicit TaskError(const std::string &cause) : TaskError(cause, Advice::again, std::chrono::seconds(0)) {}
    /// No attempt follows, whatever `retry_on_error` says.
    static TaskError permanent(const std::string &cause) { return {cause, Advice::never, forever}; }
    /// No error at all: the job runs again after `pause`, and this attempt does not count.
    static TaskError snooze(Duration pause) { return {"it asked to run later", Advice::snooze, pause}; }
    /// The next attempt, if one is left, follows after `pause` and not after the back-off.
    TaskError retry_after(Duration pause) const { return {what(), Advice::later, pause}; }

    /// Fails a job of the C API in this way.
    rootmesh_status fail(rootmesh_job *job) const noexcept {
        if (advice_ == Advice::never) return rootmesh_job_fail_permanently(job, what());
        if (advice_ == Advice::later) return rootmesh_job_retry_after(job, what(), pause_.milliseconds);
        if (advice_ == Advice::snooze) return rootmesh_job_snooze(job, pause_.milliseconds);
        return rootmesh_job_retry(job, what());
    }

private:
    enum class Advice { again, later, never, snooze };
    TaskError(const std::string &cause, Advice advice, Duration pause)
        : Error(ROOTMESH_FAILED, cause), advice_(advice), pause_(pause) {}
    Advice advice_;
    Duration pause_;
};

}  // namespace rootmesh

#endif
