// Callables and their arguments, exceptions, shared tickets, groups and progress.
#include "support.hpp"

static int add(int a, int b) { return a + b; }

TEST(arguments_are_copied_moved_or_referred_to) {
    Mesh mesh;
    assert(mesh.submit(add, 40, 2).get() == 42);
    assert(mesh.submit(&std::string::size, std::string("mesh")).get() == 4);
    assert(mesh.submit([](std::unique_ptr<int> owned) { return *owned; }, std::make_unique<int>(7)).get() == 7);
    int counter = 0;
    mesh.submit_once([](int &target) { target++; }, std::ref(counter)).get();
    assert(counter == 1);
    assert(mesh.submit([owned = std::make_unique<int>(3)]() mutable { return std::move(owned); }).get() != nullptr);
}

TEST(each_attempt_gets_the_whole_of_its_arguments) {
    const auto third_time = [](Job &job, std::string text) {
        if (job.attempt() < 4) throw TaskError("not yet");
        return text;
    };
    assert(Mesh().submit(third_time, Options().attempts(4), std::string(100, 'x')).get().size() == 100);
}

/// Kills the node of the first run of what `submit` makes of a callable, and returns the ticket.
template <class Submit>
static Ticket<int> lose_first_run(const Mesh &mesh, Submit submit) {
    const auto runs = std::make_shared<std::atomic<int>>(0);
    const auto node = std::make_shared<std::promise<std::uint64_t>>();
    const Signal over;
    Ticket<int> ticket = submit([=](Job &job) {
        const int run = ++*runs;
        if (run == 1) node->set_value(job.node()), over.wait();
        return run;
    });
    mesh.kill(node->get_future().get());
    ticket.wait();
    over.raise();
    return ticket;
}

TEST(after_a_nodes_death_only_a_callable_that_can_run_again_does) {
    const Mesh mesh(Config().workers(4));
    const auto crashes = [](Ticket<int> ticket) {
        return throws(ROOTMESH_CRASHED, "only once", [&] { ticket.get(); });
    };
    assert(lose_first_run(mesh, [&](auto code) { return mesh.submit(code); }).get() == 2);
    assert(crashes(lose_first_run(mesh, [&](auto code) { return mesh.submit_once(code); })));
    mesh.add_node();
    assert(crashes(lose_first_run(mesh, [&](auto code) {
        return mesh.submit([code](Job &job) mutable { return code(job); });
    })));
}

TEST(an_exception_keeps_its_type_and_is_that_of_the_last_attempt) {
    const auto failing = Mesh().submit([](Job &job) { throw ParseError{int(job.attempt())}; },
                                       Options().retry_on_error(true).attempts(3));
    assert(caught<ParseError>([&] { failing.get(); })->line == 3);
    assert(caught<ParseError>([&] { failing.get(); })->line == 3);
}

TEST(an_exception_from_a_dead_node_is_not_the_outcome) {
    Mesh mesh(Config().workers(2).set("abandon_after", 60s));
    std::promise<std::uint64_t> node;
    std::atomic<int> runs{0};
    const Signal over;
    const auto ticket = mesh.submit([&](Job &job) {
        const int run = ++runs;
        if (run == 1) node.set_value(job.node()), over.wait();
        throw ParseError{run};
    });
    mesh.kill(node.get_future().get());
    ticket.wait();
    over.raise();
    mesh.shutdown(forever);
    assert(caught<ParseError>([&] { ticket.get(); }).value().line == 2);
}

TEST(a_job_that_is_cancelled_after_it_threw_is_cancelled) {
    Mesh mesh(Config().workers(1));
    const auto ticket = mesh.submit([] { throw TaskError("busy").retry_after(1h); });
    while (mesh.counter("retried") == 0) std::this_thread::yield();
    assert(ticket.cancel());
    assert(throws(ROOTMESH_CANCELLED, "", [&] { ticket.get(); }));
}

TEST(a_task_error_decides_what_follows) {
    std::atomic<int> runs{0};
    Mesh mesh(Config().handler("declined", [&](Job &) { runs++, throw TaskError::permanent("declined"); }));
    assert(throws(ROOTMESH_FAILED, "declined",
                  [&] { mesh.submit("declined", "", Options().retry_on_error(true)).get(); }));
    assert(runs.exchange(0) == 1);
    const auto sleepy = [&](Job &job) { return ++runs < 5 ? throw TaskError::snooze(1ms) : job.attempt(); };
    assert(mesh.submit(sleepy, Options().attempts(1)).get() == 1);
    const auto throttled = [](Job &job) { job.attempt() == 1 ? throw TaskError("429").retry_after(1ms) : void(); };
    const auto ticket = mesh.submit(throttled, Options().backoff(1h).jitter(false));
    assert(ticket.wait_for(60s) == std::future_status::ready);
    ticket.get();
}

TEST(copies_of_a_shared_ticket_read_one_value_in_place) {
    auto ticket = Mesh().submit([] { return std::make_unique<int>(42); });
    SharedTicket<std::unique_ptr<int>> first = ticket.share(), second;
    assert(!ticket.valid());
    second = first;
    const std::unique_ptr<int> *there = nullptr;
    std::thread([&there, first] { there = &first.get(); }).join();
    first = {};
    assert(&second.get() == there);
    assert(**there == 42);
}

TEST(a_result_that_was_taken_cannot_be_shared) {
    auto ticket = Mesh().submit(add, 1, 2);
    ticket.get();
    assert(throws(ROOTMESH_INVALID, "taken already", [&] { ticket.share().get(); }));
}

TEST(wait_idle_waits_for_children_and_steps_and_refuses_a_job) {
    Mesh mesh(Config().workers(2));
    const Signal go;
    int finished = 0;
    held(mesh, go, 1).then([&](int) { Mesh::current().submit([&] { finished++; }); });
    assert(!mesh.wait_idle(1ms));
    go.raise();
    assert(mesh.wait_idle());
    assert(finished == 1);
    assert(throws(ROOTMESH_INVALID, "wait for itself", [&] { mesh.submit([&] { mesh.wait_idle(); }).get(); }));
}

TEST(a_group_counts_its_jobs_and_their_children_and_cancels_later_ones) {
    Mesh mesh;
    const Group group = mesh.group();
    const Options member = Options().group(group);
    mesh.submit([] { Mesh::current().submit([] {}); }, member);
    const auto failing = mesh.submit([] { throw ParseError{4}; }, member);
    const GroupCounts counts = group.wait();
    assert(counts.succeeded == 2);
    assert(counts.failed == 1);
    assert(caught<ParseError>([&] { failing.get(); }));

    const auto delayed = mesh.submit([] {}, Options().group(group).delay(1h));
    assert(group.wait_for(1ms) == std::future_status::timeout);
    group.cancel();
    assert(group.is_cancelled());
    assert(throws(ROOTMESH_CANCELLED, "", [&] { delayed.get(); }));
    assert(throws(ROOTMESH_CANCELLED, "", [&] { mesh.submit([] {}, member).then([] {}).get(); }));
    assert(group.counts().cancelled == 2);
}

TEST(progress_shows_while_a_job_runs) {
    const Signal reported, go;
    const auto copy = [=](Job &job) { job.progress(3, 10), reported.raise(), go.wait(); };
    Mesh mesh(Config().handler("copy", Handler::function(copy).rate(5, 1s).global_max_running(1)));
    const auto ticket = mesh.submit("copy", "");
    reported.wait();
    assert(ticket.progress().value().done == 3);
    assert(mesh.find(ticket.id()).progress.total == 10);
    go.raise();
    ticket.wait();
    assert(!ticket.progress());
}
