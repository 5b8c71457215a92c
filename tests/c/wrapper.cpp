// Tests rootmesh.hpp: `wrapper PLUGIN`. It is its own worker process.
#undef NDEBUG
#include <atomic>
#include <cassert>
#include <cstdlib>
#include <functional>
#include <rootmesh.hpp>
#include <thread>

using namespace rootmesh;
using namespace std::chrono_literals;

namespace {

template <class Body>
bool throws(rootmesh_status status, std::string_view words, Body body) {
    try {
        body();
    } catch (const Error &error) {
        return error.status() == status && std::string_view(error.what()).find(words) != std::string_view::npos;
    }
    return false;
}

std::string echo(Job &job) { return std::string(job.payload()); }

void typed_jobs_return_any_movable_value() {
    Mesh mesh;
    assert(mesh.submit([](Job &job) { return job.attempt(); }).get() == 1);
    mesh.submit([] {}).get();
    auto ticket = mesh.submit([seven = std::make_unique<int>(7)] { return std::make_unique<int>(*seven * 6); });
    assert(*ticket.get() == 42);
    assert(throws(ROOTMESH_INVALID, "taken already", [&] { ticket.get(); }));
    assert(mesh.submit([] { return Mesh::current().submit([] { return 2; }).get() + 1; }).get() == 3);
    assert(throws(ROOTMESH_INVALID, "null", [] { Ticket<int>().get(); }));
}

// A second thread asks for it while it is being moved out.
struct Contested {
    std::function<void()> *meanwhile;
    explicit Contested(std::function<void()> *hook) : meanwhile(hook) {}
    Contested(Contested &&other) : meanwhile(other.meanwhile) {
        if (auto act = std::exchange(*meanwhile, nullptr)) std::thread(act).join();
    }
};

void of_two_threads_that_get_a_typed_result_one_is_refused() {
    Mesh mesh;
    std::function<void()> meanwhile;
    auto ticket = mesh.submit([hook = &meanwhile] { return Contested(hook); });
    ticket.wait();
    bool refused = false;
    meanwhile = [&] { refused = throws(ROOTMESH_INVALID, "taken already", [&] { ticket.get(); }); };
    ticket.get();
    assert(refused);
}

void a_chain_on_a_temporary_gives_an_object_and_one_on_a_variable_gives_the_variable() {
    auto &&config = Config().workers(2).handler("echo", echo).leader_task([](const Term &) {});
    const auto &options = Options().attempts(1).key("k");
    assert(&config.max_children(4).on_failure([](auto...) {}) == &config);
    assert(Mesh(config).submit("echo", "alive", options).get() == "alive");
    static_assert(std::is_same_v<decltype(Config().set("max_jobs", 1)), Config>);
    static_assert(std::is_same_v<decltype(Handler::command({}).max_running(1)), Handler>);
    static_assert(std::is_same_v<decltype(Schedule::every(1s).overlap(true)), Schedule>);
    static_assert(std::is_same_v<decltype(ElectOptions().initiators({1, 2})), ElectOptions>);
}

void limits_zones_deadlines_and_traces_are_passed_on() {
    const auto start = [](const Handler &handler) { Mesh mesh(Config().handler("child", handler)); };
    assert(throws(ROOTMESH_INVALID, "processes", [&] { start(Handler::process({"cat"}).processes(0)); }));
    assert(throws(ROOTMESH_INVALID, "start_timeout", [&] { start(Handler::process({"cat"}).start_timeout(0s)); }));
    assert(throws(ROOTMESH_INVALID, "extended", [&] { start(Handler::command({"cat"}).extended_frames(true)); }));
    assert(throws(ROOTMESH_INVALID, "max_memory", [&] { start(Handler::command({"cat"}).max_memory(1)); }));
    assert(throws(ROOTMESH_INVALID, "max_cpu_time", [&] { start(Handler::command({"cat"}).max_cpu_time(0s)); }));
    assert(throws(ROOTMESH_INVALID, "Mars", [] { Schedule::cron("0 3 * * *").timezone("Mars"); }));
    assert(throws(ROOTMESH_INVALID, "no/trace.json", [] { Mesh mesh(Config().trace("no/trace.json")); }));
    const Mesh mesh(Config().handler("left", [](Job &job) {
        const auto now = std::chrono::system_clock::now();
        return std::to_string(std::chrono::round<std::chrono::hours>(job.deadline().value_or(now) - now).count());
    }));
    assert(mesh.submit("left", "").get() == "0");
    assert(mesh.submit("left", "", Options().timeout(5h)).get() == "5");
}

void a_job_has_its_key_and_a_uid_that_no_other_mesh_repeats() {
    const Config config = Config().handler("who", [](Job &job) { return job.uid() + job.key().value_or("-"); });
    const std::string keyed = Mesh(config).submit("who", "", Options().key("order-17")).get();
    const std::string plain = Mesh(config).submit("who", "").get();
    assert(keyed.substr(36) == "order-17");
    assert(plain.substr(36) == "-");
    assert(keyed.substr(0, 36) != plain.substr(0, 36));
}

void an_exception_becomes_the_jobs_error_and_never_unwinds_into_the_library() {
    std::promise<std::string> unheard;
    std::promise<void> called_back, led;
    std::atomic<int> terms{0};
    Config config;
    config.handler("strict", [](Job &) -> std::string { throw std::out_of_range("too far"); })
        .handler("odd", [](Job &) { throw 1; })
        .handler("cold",
                 Handler::with_state([]() -> int { throw std::runtime_error("no state"); }, [](int &, Job &) {}))
        .leader_task([&](const Term &) { terms++ == 0 ? throw 1 : led.set_value(); })
        .on_failure([&](std::uint64_t, const char *handler, const Error &error) {
            unheard.set_value(std::string(handler) + ": " + error.what());
            throw error;
        });
    set_log(LogLevel::trace, [](LogLevel, const char *) { throw 1; });
    Mesh mesh(config);
    assert(throws(ROOTMESH_FAILED, "too far", [&] { mesh.submit("strict", "").get(); }));
    assert(throws(ROOTMESH_FAILED, "no state", [&] { mesh.submit("cold", "").get(); }));
    assert(throws(ROOTMESH_FAILED, "not a std::exception", [&] { mesh.submit("odd", "").get(); }));
    assert(throws(ROOTMESH_CRASHED, "attempt 2: spoiled",
                  [&] { mesh.submit([](Job &job) { job.crash("spoiled"); }, Options().attempts(2)).get(); }));
    mesh.submit("strict", "").on_done([&](auto outcome) {
        assert(throws(ROOTMESH_FAILED, "too far", [&] { outcome.get(); }));
        called_back.set_value();
        outcome.get();
    });
    mesh.submit("strict", "");
    assert(unheard.get_future().get() == "strict: too far");
    called_back.get_future().get();
    led.get_future().get();
    stop_log();
}

void handlers_of_every_kind_answer(const std::string &self) {
    Mesh mesh(
        Config()
            .workers(1)
            .handler("echo", echo)
            .handler("bytes", [](Job &) { return std::vector<std::uint16_t>{0x4141, 0x4242}; })
            .handler("where", [](Job &job) { return std::to_string(std::uintptr_t(job.payload().data())); })
            .handler("count", Handler::with_state([] { return std::atomic<int>(0); },
                                                  [](auto &jobs, Job &job) { job.write(std::to_string(++jobs)); }))
            .handler("env", Handler::command({"printenv", "WORD"}).env("WORD", "mesh").max_running(1))
            .handler("worker", Handler::process({self, "worker"}).options(Options().attempts(1))));
    assert(mesh.submit("echo", std::string("a\0b", 3)).get().size() == 3);
    assert(mesh.submit("bytes", "").get() == "AABB");
    assert(mesh.submit_batch("count", {"", ""})[1].get() == "2");
    assert(mesh.submit("env", "").get() == "mesh\n");
    assert(mesh.submit("worker", "").get() == "1");
    assert(mesh.submit("worker", "").get() == "2");
    std::vector<float> samples(1000);
    const std::string address = std::to_string(std::uintptr_t(samples.data()));
    const Ticket<> ticket = mesh.submit_owned("where", std::move(samples));
    assert(ticket.view() == address);
    assert(throws(ROOTMESH_NOT_FOUND, "ecco", [&] { mesh.submit("ecco", ""); }));
}

void tickets_are_waited_on_watched_and_cancelled_and_captures_are_freed() {
    const auto captured = std::make_shared<int>(5);
    Ticket<int> survivor;
    {
        Mesh mesh(Config().nodes(5).set("resend_after", 10ms).handler("keep", [captured](Job &) {}));
        auto delayed = mesh.submit([captured] {}, Options().delay(1h));
        Queue queue;
        queue.watch(delayed, 9);
        assert(delayed.wait_for(100us) == std::future_status::timeout);
        assert(!queue.next());
        assert(delayed.wait_until(std::chrono::steady_clock::now() - 1s) == std::future_status::timeout);
        assert(delayed.cancel());
        assert(queue.next() == 9u);
        assert(throws(ROOTMESH_CANCELLED, "", [&] { delayed.get(); }));

        const Leader leader = mesh.wait_for_leader();
        Events events = mesh.events();
        assert(events.next()->node == leader.node);
        assert(mesh.nodes().size() == 5);
        assert(mesh.nodes(Role::root).size() == 2);
        survivor = mesh.submit([captured] { return *captured; });
        mesh.kill(leader.node);
        assert(mesh.wait_for_leader().epoch > leader.epoch);
        assert(mesh.shutdown(forever).cut_short == 0);
        while (events.next()) continue;
        assert(events.has_ended());
        assert(mesh.counter("cancelled") == 1);
    }
    assert(survivor.get() == 5);
    assert(captured.use_count() == 1);
}

void a_failed_job_is_found_and_retried_in_a_later_life() {
    const auto stored = [] { return Config().store("wrapper.db").durability(Durability::process_crash); };
    {
        Mesh first(stored().handler("mail", [](Job &) { throw std::runtime_error("no route"); }));
        for (auto &ticket : first.submit_batch("mail", {"old", "new"})) ticket.wait();
    }
    Mesh mesh(stored().store_option("keep_results", 1h).handler("mail", echo));
    Filter failed = Filter().state(JobState::failed).handler("mail").limit(1);
    const Page last = mesh.jobs(failed.after(*mesh.jobs(failed).next));
    assert(!last.next);
    const StoredJob job = mesh.find(last.jobs.at(0).id);
    assert(job.payload == "old");
    assert(job.error->what() == std::string("no route"));
    assert(job.accepted <= job.ended);
    assert(*job.ended <= std::chrono::system_clock::now());
    assert(!mesh.cancel(job.id));
    const std::uint64_t again = mesh.retry(job.id);
    assert(mesh.collect(again).get() == "old");
    assert(mesh.find(again).retry_of == job.id);
}

void elections_run_with_plugins_too(const std::string &plugin) {
    load_plugin(plugin);
    assert(algorithms().back() == "valleys");
    assert(version() == ROOTMESH_VERSION);
    const Network ring = Network::generate("ring:4", Order::descending);
    assert(ring.ids().front() == 4);
    const Election simulated = elect("valleys", ring, ElectOptions().runner(Runner::simulator).seed(3));
    assert(simulated.leader() == 1);
    assert(simulated.time());
    assert(!simulated.tree());
    assert(elect("ghs", Network::from_links({{1, 2, 4}, {2, 3, 5}, {3, 1, 6}})).tree()->weight == 9);
    assert(throws(ROOTMESH_INVALID, "repeated", [] { Network::ring({1, 1}); }));
}

void elections_take_faults_and_give_their_terms() {
    const Network five = Network::generate("complete:5");
    const Election raft = elect("raft", five, ElectOptions().crash_leader(2000).loss(0.01));
    assert(raft.terms().front().until == 2000);
    assert(raft.terms().back().leader == raft.leader());
    assert(raft.leaderless() > 0u);
    assert(elect("ghs", five).terms().empty());
    assert(elect("bully", five, ElectOptions().crash(5, 1000).until(4000)).leader() == 4);
    assert(elect("bully", five, ElectOptions().crash(5, 1000).restart(5, 4000)).leader() == 5);
    assert(elect("bully", five, ElectOptions().crash_leader(1000).restart_leader(4000)).leader() == 5);
    assert(elect("raft", five, ElectOptions().random_faults()).terms().size() > 1);
    const auto real_time = ElectOptions().runner(Runner::threads).tick(std::chrono::milliseconds(1));
    assert(!elect("bully", five, real_time).terms().empty());
    const Election split = Election::run("bully", five, ElectOptions().partition({1, 2}, 1000));
    assert(split.terms().back().leader == 2);
    assert(throws(ROOTMESH_ELECTION_FAILED, "lead", [&] { split.leader(); }));
}

// By the time this is destroyed, the main thread's own storage is gone.
struct Global {
    std::optional<Mesh> mesh;
    Ticket<> late;
    ~Global() {
        if (!mesh) return;
        assert(mesh->submit("echo", "bye").get() == "bye");
        assert(throws(ROOTMESH_NOT_FOUND, "", [&] { mesh->kill(0); }));
        mesh.reset();
        assert(late.is_done());
        assert(late.get() == "late");
    }
} global;

static_assert(Duration(1ns).milliseconds == 1);
static_assert(Duration(-1s).milliseconds == 0);
static_assert(Duration(1.5s).milliseconds == 1500);
static_assert(forever.milliseconds == ROOTMESH_FOREVER);
static_assert(Duration(7000000ns).milliseconds == 7);
static_assert(int(Role::leaving) == ROOTMESH_ROLE_LEAVING);
static_assert(int(LogLevel::trace) == ROOTMESH_LOG_TRACE);
static_assert(int(JobState::succeeded) == ROOTMESH_STATE_SUCCEEDED);
static_assert(int(Durability::process_crash) == ROOTMESH_DURABILITY_PROCESS_CRASH);
static_assert(int(Delays::unit) == ROOTMESH_DELAYS_UNIT);
static_assert(!std::is_copy_constructible_v<Mesh>);

}  // namespace

int main(int argc, char **argv) {
    assert(argc == 2);
    if (argv[1] == std::string("worker")) {
        worker_main([jobs = 0](Job &) mutable { return std::to_string(++jobs); });
        return 0;
    }
    typed_jobs_return_any_movable_value();
    of_two_threads_that_get_a_typed_result_one_is_refused();
    a_chain_on_a_temporary_gives_an_object_and_one_on_a_variable_gives_the_variable();
    limits_zones_deadlines_and_traces_are_passed_on();
    a_job_has_its_key_and_a_uid_that_no_other_mesh_repeats();
    an_exception_becomes_the_jobs_error_and_never_unwinds_into_the_library();
    handlers_of_every_kind_answer(argv[0]);
    tickets_are_waited_on_watched_and_cancelled_and_captures_are_freed();
    a_failed_job_is_found_and_retried_in_a_later_life();
    elections_run_with_plugins_too(argv[1]);
    elections_take_faults_and_give_their_terms();
    global.mesh.emplace(Config().handler("echo", echo));
    global.late = global.mesh->submit("echo", "late", Options().delay(50ms));
}
