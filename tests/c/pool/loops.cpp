// parallel_for and parallel_reduce.
#include <algorithm>
#include <climits>

#include "support.hpp"

TEST(a_loop_visits_each_index_once) {
    Mesh mesh(Config().workers(4));
    for (const int size : {0, 1, 511, 513, 100003}) {
        std::vector<int> visits(static_cast<std::size_t>(size));
        mesh.parallel_for(0, visits.size(), [&](std::size_t at) { visits[at]++; });
        const auto in_blocks = [&](int begin, int end) {
            assert(end - begin == std::min(7, size - 5 - begin));
            for (int at = begin; at < end; at++) visits[static_cast<std::size_t>(at + 5)]++;
        };
        mesh.parallel_for(-5, size - 5, in_blocks, LoopOptions().block(7));
        assert(std::count(visits.begin(), visits.end(), 2) == size);
    }
}

TEST(a_range_may_span_its_whole_type_or_run_backwards_but_not_mix_signs) {
    Mesh mesh;
    std::atomic<std::uint64_t> total{0};
    mesh.parallel_for(LLONG_MIN, LLONG_MAX,
                      [&](long long begin, long long end) { total += std::uint64_t(end - begin); });
    assert(total == UINT64_MAX);
    assert(mesh.parallel_reduce(9, 3, 42, [](int) { return 1; }) == 42);
    assert(throws(ROOTMESH_INVALID, "negative", [&] { mesh.parallel_for(-1, 3u, [](unsigned) {}); }));
}

TEST(a_reduction_keeps_the_order_and_uses_its_start_once) {
    std::string expected = "start";
    for (int i = 0; i < 3000; i++) expected += std::to_string(i);
    const auto digits = [](int i) { return std::to_string(i); };
    assert(Mesh(Config().workers(4)).parallel_reduce(0, 3000, std::string("start"), digits) == expected);
}

TEST(loops_nest_and_run_inside_jobs_that_hold_every_worker) {
    for (const std::size_t workers : {1u, 2u}) {
        Mesh mesh(Config().workers(workers).set("max_jobs", 2));
        const auto row = [&](int) { return mesh.parallel_reduce(0, 100, 0, [](int i) { return i; }); };
        const auto table = [&] { return mesh.parallel_reduce(0, 20, 0, row); };
        const auto first = mesh.submit(table), second = mesh.submit(table);
        assert(first.get() == 99000);
        assert(second.get() == 99000);
    }
}

/// Runs a loop in which a helper stays in its first block until the caller has had every chance to return without it.
/// The caller does `mishap()` in its own first block. Returns how many blocks have ended.
template <class Mishap>
static int with_a_slow_helper(const Mesh &mesh, const LoopOptions &options, Mishap mishap) {
    const auto caller = std::this_thread::get_id();
    const Signal inside, done;
    std::atomic<int> helpers{0}, ended{0};
    std::promise<void> returned;
    bool has_met = false;
    const auto body = [&](int) {
        if (std::this_thread::get_id() != caller && helpers++ == 0) {
            inside.raise();
            done.wait();
            assert(returned.get_future().wait_for(50ms) == std::future_status::timeout);
        } else if (std::this_thread::get_id() == caller && !std::exchange(has_met, true)) {
            inside.wait();
            const std::shared_ptr<void> at_exit(nullptr, [&](void *) { done.raise(); });
            mishap();
        }
        ended++;
    };
    const std::shared_ptr<void> at_exit(nullptr, [&](void *) { returned.set_value(), assert(ended > 0); });
    mesh.parallel_for(0, 100, body, options);
    return ended;
}

TEST(a_loop_throws_only_once_its_running_blocks_have_ended) {
    const Mesh mesh(Config().workers(2));
    assert(caught<ParseError>([&] { with_a_slow_helper(mesh, {}, [] { throw ParseError{1}; }); }));
}

TEST(a_loop_waits_for_a_block_on_a_dead_node_and_does_not_repeat_it) {
    const Mesh mesh(Config().workers(2));
    assert(with_a_slow_helper(mesh, {}, [&] { mesh.kill_many(mesh.nodes(Role::leaf)); }) == 100);
}

TEST(a_loop_that_times_out_starts_no_more_blocks_and_leaves_none_running) {
    const Mesh mesh(Config().workers(2));
    std::atomic<int> started{0}, running{0};
    const auto caller = std::this_thread::get_id();
    const auto slow = [&](int) {
        started++, running++;
        std::this_thread::sleep_for(std::this_thread::get_id() == caller ? 20ms : 60ms);
        running--;
    };
    assert(
        throws(ROOTMESH_TIMED_OUT, "timed out", [&] { mesh.parallel_for(0, 100, slow, LoopOptions().timeout(20ms)); }));
    assert(running == 0);
    assert(started <= 2);
}
