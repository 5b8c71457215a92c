// Jobs that are unfinished or kept, as a mesh lists them.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_STORED_HPP
#define ROOTMESH_STORED_HPP

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "job.hpp"

namespace rootmesh {

enum class JobState { any, waiting, scheduled, running, failed, succeeded };

/// A copy of a rootmesh_stored_job, which documents the fields.
struct StoredJob {
    using Time = std::optional<std::chrono::system_clock::time_point>;

    explicit StoredJob(const rootmesh_stored_job &job)
        : id(job.id), retry_of(job.retry_of), uid(job.uid ? job.uid : ""), handler(job.handler), options(job.options),
          errors(job.errors), state(static_cast<JobState>(job.state)), attempts(job.attempts),
          accepted(time(job.accepted)), due(time(job.due)), ended(time(job.ended)),
          progress{job.progress_done, job.progress_total} {
        if (job.error) error.emplace(job.status, job.error);
        if (job.payload) payload.emplace(reinterpret_cast<const char *>(job.payload), job.payload_length);
    }

    std::uint64_t id, retry_of;
    std::string uid, handler, options, errors;
    JobState state;
    std::uint32_t attempts;
    Time accepted, due, ended;
    Progress progress;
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

}  // namespace rootmesh

#endif
