// Loops whose blocks run on the calling thread and on idle workers.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_LOOPS_HPP
#define ROOTMESH_LOOPS_HPP

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "helpers.hpp"

namespace rootmesh {

namespace detail {
class Blocks;
}

/// How Mesh::parallel_for and Mesh::parallel_reduce run.
class LoopOptions {
public:
    /// How many indices a thread takes at a time. By default, or with 0, the range is cut into 512 blocks.
    ROOTMESH_SETTER(LoopOptions, block(std::uint64_t indices), block_ = indices)
    /// No block starts later than this after the call. If any is left, the call throws ROOTMESH_TIMED_OUT.
    ROOTMESH_SETTER(LoopOptions, timeout(Duration time), timeout_ = time)

private:
    friend class detail::Blocks;
    std::uint64_t block_ = 0;
    Duration timeout_ = forever;
};

namespace detail {

/// The indices from `first` up to `last`, as offsets that no type of index overflows.
template <class First, class Last>
class Range {
    static_assert(std::is_integral_v<First> && std::is_integral_v<Last>, "a loop runs over integers");

public:
    using Index = std::common_type_t<First, Last>;

    Range(First first, Last last) : first_(static_cast<std::uint64_t>(index(first))) {
        if (index(first) < index(last)) size_ = static_cast<std::uint64_t>(index(last)) - first_;
    }
    std::uint64_t size() const noexcept { return size_; }
    Index operator[](std::uint64_t offset) const noexcept { return static_cast<Index>(first_ + offset); }

private:
    template <class Bound>
    static Index index(Bound bound) {
        if constexpr (std::is_signed_v<Bound> && std::is_unsigned_v<Index>) {
            if (bound < 0) {
                throw Error(ROOTMESH_INVALID, "one bound of the loop is negative and one unsigned; make both signed");
            }
        }
        return static_cast<Index>(bound);
    }

    std::uint64_t first_, size_ = 0;
};

/// One loop, shared by its caller and the jobs that help.
///
/// A block belongs to the thread that claims it and not to a job, so it runs once whatever becomes of that job: a
/// thread on a dead node finishes its block. The caller claims blocks too, so it never waits for a job to start. It
/// returns once none is left to claim and no helper is inside, and a helper that comes later finds none and borrows
/// nothing.
class Blocks {
    using Clock = std::chrono::steady_clock;

public:
    /// Runs the block of this number, from one offset up to another.
    using Body = std::function<void(std::uint64_t, std::uint64_t, std::uint64_t)>;

    Blocks(std::uint64_t size, const LoopOptions &options)
        : size_(size), block_(options.block_ ? options.block_ : std::max<std::uint64_t>(parts(size, 512), 1)),
          count_(parts(size, block_)), timeout_(options.timeout_.milliseconds) {}

    std::uint64_t count() const noexcept { return count_; }

    static void run(const rootmesh_mesh *mesh, const std::shared_ptr<Blocks> &loop, const Body &body) {
        const std::uint64_t threads =
            std::min<std::uint64_t>(fetch<std::size_t>(rootmesh_mesh_workers, mesh), loop->count_);
        const auto helper = [loop](rootmesh_job *job) { loop->help(job); };
        loop->body_ = &body;
        // A mesh that is full or shut down gives fewer helpers, and that is no error.
        for (std::uint64_t helpers = 1; helpers < threads && invite(mesh, helper);) ++helpers;
        loop->work(nullptr);
        std::unique_lock<std::mutex> lock(loop->mutex_);
        loop->left_.wait(lock, [&] { return loop->inside_ == 0; });
        if (loop->error_) std::rethrow_exception(std::exchange(loop->error_, nullptr));
    }

private:
    static std::uint64_t parts(std::uint64_t whole, std::uint64_t part) noexcept {
        return whole / part + (whole % part != 0);
    }

    void help(const rootmesh_job *job) {
        std::unique_lock<std::mutex> lock(mutex_);
        ++inside_;
        lock.unlock();
        work(job);
        lock.lock();
        if (--inside_ == 0) left_.notify_one();
    }

    void work(const rootmesh_job *helper) noexcept {
        try {
            while (!(helper && rootmesh_job_is_cancelled(helper))) {
                const std::uint64_t number = next_++;
                if (number >= count_) return;
                if (is_late()) throw Error(ROOTMESH_TIMED_OUT, "the loop timed out before all its blocks had started");
                const std::uint64_t begin = number * block_;
                (*body_)(number, begin, begin + (std::min)(block_, size_ - begin));
            }
        } catch (...) {
            next_ = count_;
            const std::lock_guard<std::mutex> lock(mutex_);
            if (!error_) error_ = std::current_exception();
        }
    }

    bool is_late() const noexcept {
        if (timeout_ == ROOTMESH_FOREVER) return false;
        const auto spent = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start_);
        return static_cast<std::uint64_t>(spent.count()) >= timeout_;
    }

    const std::uint64_t size_, block_, count_, timeout_;
    const Clock::time_point start_ = Clock::now();
    const Body *body_ = nullptr;
    std::atomic<std::uint64_t> next_{0};
    std::mutex mutex_;
    std::condition_variable left_;
    std::size_t inside_ = 0;
    std::exception_ptr error_;
};

template <class Indices, class Function>
void parallel_for(const rootmesh_mesh *mesh, const Indices range, const Function &body, const LoopOptions &options) {
    using Index = typename Indices::Index;
    const auto block = [&](std::uint64_t, std::uint64_t begin, std::uint64_t end) {
        if constexpr (std::is_invocable_v<const Function &, Index>) {
            for (Index at = range[begin], last = range[end]; at < last; ++at) body(Index(at));
        } else {
            static_assert(std::is_invocable_v<const Function &, Index, Index>,
                          "a loop's body takes an index, or a block's begin and end, and cannot be `mutable`");
            body(range[begin], range[end]);
        }
    };
    Blocks::run(mesh, std::make_shared<Blocks>(range.size(), options), block);
}

template <class Indices, class T, class Map, class Combine>
T parallel_reduce(const rootmesh_mesh *mesh, const Indices range, T total, const Map &map, const Combine &combine,
                  const LoopOptions &options) {
    using Index = typename Indices::Index;
    const auto loop = std::make_shared<Blocks>(range.size(), options);
    std::vector<std::optional<T>> parts(loop->count());
    Blocks::run(mesh, loop, [&](std::uint64_t number, std::uint64_t begin, std::uint64_t end) {
        T part = map(range[begin]);
        for (Index at = range[begin + 1], last = range[end]; at < last; ++at) {
            part = combine(std::move(part), map(Index(at)));
        }
        parts[number].emplace(std::move(part));
    });
    for (std::optional<T> &part : parts) total = combine(std::move(total), std::move(*part));
    return total;
}

}  // namespace detail

}  // namespace rootmesh

#endif
