// Graphs of tasks that are too small to be a job each. They run on the calling thread and on idle workers.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_GRAPH_HPP
#define ROOTMESH_GRAPH_HPP

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>
#include <vector>

#include "helpers.hpp"

namespace rootmesh {

namespace detail {

/// What a Graph holds. The edges that leave one task are a list, linked by their places in `edges`.
struct Plan {
    static constexpr std::size_t none = SIZE_MAX;
    struct Vertex {
        std::function<void()> code;
        std::size_t inputs, first_edge;
    };
    struct Edge {
        std::size_t to, next;
    };
    std::deque<Vertex> tasks;
    std::vector<Edge> edges;
};

/// One run of a graph, shared by its caller and the jobs that help.
///
/// As in a loop, a task belongs to the thread that takes it, so it runs once whatever becomes of that thread's job. The
/// caller takes tasks too, and returns once none is ready or running; a helper that comes later finds none, and borrows
/// nothing. A helper that finds none ready gives its worker back, and whoever makes more ready invites another.
class GraphRun : public std::enable_shared_from_this<GraphRun> {
    using Lock = std::unique_lock<std::mutex>;

public:
    GraphRun(const rootmesh_mesh *mesh, const Plan &plan)
        : mesh_(mesh), plan_(plan), missing_(plan.tasks.size()), ready_(plan.tasks.size()),
          vacancies_(std::max<std::size_t>(fetch<std::size_t>(rootmesh_mesh_workers, mesh), 1) - 1) {
        std::size_t task = 0;
        for (const Plan::Vertex &vertex : plan.tasks) {
            missing_[task].store(vertex.inputs, std::memory_order_relaxed);
            if (vertex.inputs == 0) ready_[queued_++] = task;
            ++task;
        }
    }

    void run() {
        Lock lock(mutex_);
        while (is_any_ready() || running_ > 0) {
            if (is_any_ready()) {
                work(lock);
            } else {
                changed_.wait(lock);
            }
        }
        if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    }

private:
    bool is_any_ready() const noexcept { return taken_ < queued_ && !has_failed_; }

    /// Takes a ready task, and runs it and then one of those that it has made ready, for as long as there is one.
    void work(Lock &lock) noexcept {
        std::size_t task = ready_[taken_++];
        ++running_;
        recruit(lock);
        std::exception_ptr error;
        try {
            while (task != Plan::none && !has_failed_) {
                plan_.tasks[task].code();
                task = release_followers(task);
            }
        } catch (...) {
            error = std::current_exception();
        }
        lock.lock();
        if (error && !has_failed_.exchange(true)) error_ = std::move(error);
        if (--running_ == 0) changed_.notify_one();
    }

    /// Returns one task that has become ready, and queues the others.
    std::size_t release_followers(std::size_t task) {
        std::size_t kept = Plan::none;
        Lock lock(mutex_, std::defer_lock);
        for (std::size_t edge = plan_.tasks[task].first_edge; edge != Plan::none; edge = plan_.edges[edge].next) {
            const std::size_t follower = plan_.edges[edge].to;
            if (missing_[follower].fetch_sub(1, std::memory_order_acq_rel) != 1) continue;
            if (kept != Plan::none) {
                if (!lock) lock.lock();
                ready_[queued_++] = kept;
            }
            kept = follower;
        }
        if (lock) recruit(lock);
        return kept;
    }

    /// Finds threads for the tasks that are ready, and unlocks.
    void recruit(Lock &lock) noexcept {
        std::size_t wanted = (std::min)(queued_ - taken_, vacancies_);
        vacancies_ -= wanted;
        if (is_any_ready()) changed_.notify_one();
        lock.unlock();
        // A job may run again after its node's death, but it stands for one vacancy.
        const auto helper = [&] {
            return [self = shared_from_this(), has_left = false](rootmesh_job *job) mutable {
                Lock held(self->mutex_);
                while (self->is_any_ready() && !rootmesh_job_is_cancelled(job)) self->work(held);
                if (!std::exchange(has_left, true)) ++self->vacancies_;
            };
        };
        while (wanted > 0 && invite(mesh_, helper())) --wanted;
        if (wanted > 0) {
            const Lock again(mutex_);
            vacancies_ += wanted;
        }
    }

    const rootmesh_mesh *const mesh_;
    const Plan &plan_;
    /// For each task, its inputs that have yet to end.
    std::vector<std::atomic<std::size_t>> missing_;
    std::atomic<bool> has_failed_{false};

    std::mutex mutex_;
    std::condition_variable changed_;
    /// A queue with room for every task, so that it never grows.
    std::vector<std::size_t> ready_;
    std::size_t vacancies_, queued_ = 0, taken_ = 0, running_ = 0;
    std::exception_ptr error_;
};

}  // namespace detail

/// Tasks and their order, for Mesh::run. A task is no job: it has no ticket, result or options, and is never tried
/// again.
class Graph {
public:
    /// Names a task of one graph.
    class Task {
        friend class Graph;
        const detail::Plan *plan_ = nullptr;
        std::size_t place_ = 0;
    };

    /// Adds `code()`, to run after the tasks in a container or braced list. They exist already, so there is no cycle.
    template <class Function, class Tasks = std::initializer_list<Task>>
    Task add(Function code, const Tasks &after = {}) {
        if (!plan_) plan_ = std::make_unique<detail::Plan>();
        for (const Task &input : after) {
            if (input.plan_ != plan_.get()) {
                throw Error(ROOTMESH_INVALID,
                            "a task can follow only tasks that `add` has returned for the same graph");
            }
        }
        Task task;
        task.plan_ = plan_.get();
        task.place_ = plan_->tasks.size();
        plan_->tasks.push_back({copyable(std::move(code)), 0, detail::Plan::none});
        for (const Task &input : after) {
            std::size_t &first = plan_->tasks[input.place_].first_edge;
            plan_->edges.push_back({task.place_, first});
            first = plan_->edges.size() - 1;
            ++plan_->tasks.back().inputs;
        }
        return task;
    }

private:
    friend class Mesh;

    template <class Function>
    static std::function<void()> copyable(Function code) {
        if constexpr (std::is_copy_constructible_v<Function>) {
            return code;
        } else {
            return [owned = std::make_shared<Function>(std::move(code))] { (*owned)(); };
        }
    }

    std::unique_ptr<detail::Plan> plan_;
};

}  // namespace rootmesh

#endif
