// Prints the nanoseconds per item or task: `cpp_api jobs|loop|layers|chain rootmesh|peer|steps|async WORKERS`.
// The peer is a plain pool for the jobs, OpenMP for the loop, and Taskflow for the graphs. Each has its threads before
// the clock starts.
#undef NDEBUG
#include <cassert>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <future>
#include <mutex>
#include <rootmesh.hpp>
#include <taskflow/taskflow.hpp>
#include <thread>

namespace {

constexpr std::size_t items = 10'000'000, tasks = 100'000;

/// Runs `work` once to warm up, and gives the mean of five more runs.
template <class Work>
double nanoseconds_per(std::size_t count, Work work) {
    constexpr int runs = 5;
    work();
    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < runs; run++) work();
    const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
    return spent.count() / runs / static_cast<double>(count);
}

/// Threads that take tasks from one queue under one mutex.
class PlainPool {
public:
    explicit PlainPool(std::size_t workers) {
        while (threads_.size() < workers) threads_.emplace_back([this] { work(); });
    }
    ~PlainPool() {
        for (std::size_t stop = 0; stop < threads_.size(); stop++) push({});
    }

    template <class Function>
    std::future<std::size_t> submit(Function code) {
        Task task(std::move(code));
        auto result = task.get_future();
        push(std::move(task));
        return result;
    }

private:
    using Task = std::packaged_task<std::size_t()>;

    void push(Task task) {
        std::unique_lock lock(mutex_);
        tasks_.push_back(std::move(task));
        lock.unlock();
        ready_.notify_one();
    }

    /// An empty task ends the thread.
    void work() {
        for (;;) {
            std::unique_lock lock(mutex_);
            ready_.wait(lock, [this] { return !tasks_.empty(); });
            Task task = std::move(tasks_.front());
            tasks_.pop_front();
            lock.unlock();
            if (!task.valid()) return;
            task();
        }
    }

    std::mutex mutex_;
    std::condition_variable ready_;
    std::deque<Task> tasks_;
    std::vector<std::jthread> threads_;
};

/// Each job gives back its number. The results are collected in order, with 1,024 jobs in flight.
template <class Pool>
double jobs_on(Pool &&pool) {
    constexpr std::size_t jobs = 40'000, in_flight = 1024;
    const auto submit = [&](std::size_t number) { return pool.submit([number] { return number; }); };
    std::vector<decltype(submit(0))> results(in_flight);
    return nanoseconds_per(jobs, [&] {
        for (std::size_t number = 0; number < jobs + in_flight; number++) {
            auto &result = results[number % in_flight];
            if (number >= in_flight) assert(result.get() == number - in_flight);
            if (number < jobs) result = submit(number);
        }
    });
}

double jobs(bool is_ours, std::size_t workers) {
    return is_ours ? jobs_on(rootmesh::Mesh(rootmesh::Config().workers(workers))) : jobs_on(PlainPool(workers));
}

double loop(bool is_ours, std::size_t workers) {
    std::vector<double> roots(items);
    const auto body = [out = roots.data()](std::size_t at) { out[at] = std::sqrt(static_cast<double>(at)); };
    double cost;
    if (is_ours) {
        const rootmesh::Mesh mesh(rootmesh::Config().workers(workers));
        cost = nanoseconds_per(items, [&] { mesh.parallel_for(0, items, body); });
    } else {
        cost = nanoseconds_per(items, [&] {
#pragma omp parallel for num_threads(static_cast<int>(workers))
            for (std::size_t at = 0; at < items; at++) body(at);
        });
    }
    assert(roots[9'000'000] == 3000);
    return cost;
}

// A graph has layers of `width` tasks. Each task follows two of the layer before, or in a chain the one. Building it,
// running it and freeing it are all timed.

double our_graph(std::size_t width, std::size_t workers) {
    const rootmesh::Mesh mesh(rootmesh::Config().workers(workers));
    const auto empty = [] {};
    return nanoseconds_per(tasks, [&] {
        rootmesh::Graph graph;
        std::vector<rootmesh::Graph::Task> layer(width), next(width);
        for (auto &task : layer) task = graph.add(empty);
        for (std::size_t made = width; made < tasks; made += width, layer.swap(next)) {
            for (std::size_t at = 0; at < width; at++) {
                next[at] = width == 1 ? graph.add(empty, {layer[at]})
                                      : graph.add(empty, {layer[at], layer[(at + 1) % width]});
            }
        }
        mesh.run(graph);
    });
}

/// Each task is a job, with a ticket.
double our_steps(std::size_t width, std::size_t workers) {
    const rootmesh::Mesh mesh(rootmesh::Config().workers(workers));
    const auto empty = [] {};
    return nanoseconds_per(tasks, [&] {
        std::vector<rootmesh::SharedTicket<void>> layer(width), next(width);
        for (auto &task : layer) task = mesh.submit(empty).share();
        for (std::size_t made = width; made < tasks; made += width, layer.swap(next)) {
            for (std::size_t at = 0; at < width; at++) {
                next[at] =
                    (width == 1 ? layer[at].then(empty) : when_all(layer[at], layer[(at + 1) % width]).then(empty))
                        .share();
            }
        }
        for (const auto &task : layer) task.get();
    });
}

double taskflows_graph(std::size_t width, std::size_t workers) {
    tf::Executor executor(workers);
    const auto empty = [] {};
    return nanoseconds_per(tasks, [&] {
        tf::Taskflow graph;
        std::vector<tf::Task> layer(width), next(width);
        for (auto &task : layer) task = graph.emplace(empty);
        for (std::size_t made = width; made < tasks; made += width, layer.swap(next)) {
            for (std::size_t at = 0; at < width; at++) {
                next[at] = graph.emplace(empty).succeed(layer[at]);
                if (width > 1) next[at].succeed(layer[(at + 1) % width]);
            }
        }
        executor.run(graph).get();
    });
}

/// Taskflow's other way, which like our steps runs a graph while it is being built.
double taskflows_growing_graph(std::size_t width, std::size_t workers) {
    tf::Executor executor(workers);
    const auto empty = [] {};
    return nanoseconds_per(tasks, [&] {
        std::vector<tf::AsyncTask> layer(width), next(width);
        for (auto &task : layer) task = executor.silent_dependent_async(empty);
        for (std::size_t made = width; made < tasks; made += width, layer.swap(next)) {
            for (std::size_t at = 0; at < width; at++) {
                next[at] = width == 1 ? executor.silent_dependent_async(empty, layer[at])
                                      : executor.silent_dependent_async(empty, layer[at], layer[(at + 1) % width]);
            }
        }
        executor.wait_for_all();
    });
}

}  // namespace

int main(int argc, char **argv) {
    assert(argc == 4);
    const std::string work = argv[1], pool = argv[2];
    const std::size_t workers = std::stoul(argv[3]), width = work == "chain" ? 1 : 100;
    const auto graph = pool == "rootmesh" ? our_graph
                       : pool == "steps"  ? our_steps
                       : pool == "peer"   ? taskflows_graph
                                          : taskflows_growing_graph;
    const bool is_ours = pool == "rootmesh";
    std::printf("%f", work == "jobs" ? jobs(is_ours, workers) : work == "loop" ? loop(is_ours, workers) : graph(width, workers));
}
