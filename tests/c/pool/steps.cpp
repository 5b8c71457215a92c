// Jobs that follow others.
#include <filesystem>
#include <numeric>

#include "support.hpp"

static auto threads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

TEST(a_diamond_runs_each_step_once_its_inputs_are_there) {
    Mesh mesh;
    const Signal go;
    const auto top = held(mesh, go, std::vector<int>{1, 2, 3}).share();
    auto sum = top.then([](const std::vector<int> &all) { return std::accumulate(all.begin(), all.end(), 0); });
    auto place = top.then([](Job &, const auto &all) { return &all; });
    const auto bottom =
        when_all(std::move(sum), top.then([](const auto &) {}), std::move(place))
            .then([top](int total, const std::vector<int> *seen) { return seen == &top.get() ? total : 0; });
    assert(!bottom.is_done());
    go.raise();
    assert(bottom.get() == 6);
    assert(top.then([](const auto &all) { return all.size(); }).get() == 3);
}

TEST(a_chain_of_600_on_two_workers_adds_no_thread) {
    Mesh mesh(Config().workers(2));
    const Signal go;
    const auto before = threads();
    auto most = held(mesh, go, before);
    for (int i = 0; i < 600; i++) most = std::move(most).then([](auto so_far) { return std::max(so_far, threads()); });
    assert(threads() <= before);
    go.raise();
    assert(most.get() == before);
    assert(mesh.counter("succeeded") == 601);
}

TEST(a_failure_ends_a_long_chain_with_its_exception_and_runs_no_step) {
    Mesh mesh;
    const Signal go;
    std::atomic<int> ran{0};
    const auto first = mesh.submit([go] { go.wait(), throw ParseError{7}; }).share();
    auto last = first.then([&] { ran++; });
    for (int i = 0; i < 20000; i++) last = std::move(last).then([&] { ran++; });
    go.raise();
    assert(caught<ParseError>([&] { last.get(); }).value().line == 7);
    assert(caught<ParseError>([&] { first.then([&] { ran++; }).get(); }).value().line == 7);
    assert(ran == 0);
}

TEST(the_first_input_to_fail_ends_a_step_and_a_cancelled_step_leaves_its_input) {
    Mesh mesh;
    const auto slow = mesh.submit([] {}, Options().delay(1h)).share(),
               doomed = mesh.submit([] {}, Options().delay(1h)).share();
    const auto both = when_all(slow, doomed).then([] {});
    assert(doomed.cancel());
    assert(throws(ROOTMESH_CANCELLED, "", [&] { both.get(); }));
    assert(slow.then([] {}).cancel());
    assert(!slow.is_done());
}

TEST(a_result_is_moved_into_a_step_that_needs_it_and_kept_for_one_that_runs_again) {
    Mesh mesh;
    const auto make = [](int value) { return std::make_unique<int>(value); };
    assert(*mesh.submit(make, 5).then([](std::unique_ptr<int> owned) { return owned; }).get() == 5);
    const auto flaky = [](Job &job, std::string text) { return job.attempt() < 3 ? throw TaskError("again") : text; };
    assert(mesh.submit([] { return std::string(100, 'x'); }).then(flaky).get().size() == 100);

    std::vector<Ticket<std::unique_ptr<int>>> parts;
    for (int i = 0; i < 3; i++) parts.push_back(mesh.submit(make, i));
    assert(when_all(std::move(parts)).then([](auto all) { return *all.at(2); }).get() == 2);
}

TEST(a_vector_of_tickets_gives_its_results_in_order_and_may_be_empty) {
    Mesh mesh;
    const Signal go;
    std::vector<SharedTicket<int>> parts{held(mesh, go, 1).share(), mesh.submit([] { return 2; }).share()};
    const auto same = [](const std::vector<int> &all) { return all; };
    const auto ticket = when_all(parts).then(same);
    go.raise();
    assert(ticket.get() == (std::vector<int>{1, 2}));
    parts.clear();
    assert(mesh.when_all(parts).then(same).get().empty());
    assert(throws(ROOTMESH_INVALID, "Mesh::when_all", [&] { when_all(parts).then(same); }));
    assert(throws(ROOTMESH_INVALID, "null", [] { SharedTicket<void>().then([] {}); }));
}

TEST(a_job_on_the_only_worker_can_wait_for_its_steps) {
    const auto parent = [] {
        return Mesh::current().submit([] { return 20; }).then([](int n) { return n + 1; }).get();
    };
    assert(Mesh(Config().workers(1)).submit(parent).get() == 21);
}

TEST(a_cancelled_job_ends_the_chain_that_it_holds_and_not_one_that_it_dropped) {
    Mesh mesh(Config().workers(2));
    const Signal submitted;
    std::uint64_t dropped_input = 0;
    const auto parent = mesh.submit([&] {
        auto first = mesh.submit([] {}, Options().delay(1h)), other = mesh.submit([] {}, Options().delay(1h));
        dropped_input = other.id();
        std::move(other).then([] {});
        const auto last = std::move(first).then([] {}).then([] {});
        submitted.raise();
        last.wait();
    });
    submitted.wait();
    assert(parent.cancel());
    assert(mesh.counter("cancelled") == 4);
    assert(mesh.cancel(dropped_input));
    assert(mesh.wait_idle(60s));
}

TEST(a_mesh_that_is_destroyed_runs_its_steps_frees_them_and_takes_no_more) {
    const auto captured = std::make_shared<int>(1);
    SharedTicket<int> last;
    {
        Mesh mesh;
        last = mesh.submit([] { return 0; }, Options().delay(1ms)).share();
        for (int i = 0; i < 100; i++) last = last.then([captured](int sum) { return sum + *captured; }).share();
    }
    assert(last.get() == 100);
    assert(throws(ROOTMESH_SHUT_DOWN, "", [&] { last.then([captured](int) {}); }));
    assert(captured.use_count() == 1);
}

TEST(named_jobs_are_followed_by_named_steps_and_by_callables) {
    Mesh mesh(Config().handler("quote", [](Job &job) { return '"' + std::string(job.payload()) + '"'; }));
    const auto first = mesh.submit("quote", "a");
    const auto second = mesh.after(first, "quote").share();
    auto text = mesh.after_all({first, second}, "quote").then([](const std::string &all) { return all; });
    assert(text.get() == R"("["a",""a""]")");
    assert(second.get() == R"(""a"")");
}
