// Worker state, a command, a schedule, a leader task and two elections.
#include <iostream>
#include <rootmesh.hpp>

int main() {
    using namespace rootmesh;
    using namespace std::chrono_literals;
    Config config;
    config.set("max_jobs", 1000)
        .algorithm("peterson")
        .handler("count", Handler::with_state([] { return 0; }, [](int &jobs, Job &) { return std::to_string(++jobs); }))
        .handler("sort", Handler::command({"sort"}).max_running(2).rate(100, 1min).options(Options().timeout(30s)))
        .schedule("count", Schedule::cron("30 2 * * *").timezone("Europe/Berlin"))
        .leader_task([](const Term &term) {
            while (!term.ends_within(10s)) Mesh::current().submit("count", "", Options().fence(term.epoch()));
        });
    Mesh mesh(config);
    for (auto &ticket : mesh.submit_batch("sort", {"b\na\n", "z\ny\n"})) std::cout << ticket.view();

    Election election = elect("kkm", Network::generate("torus:4x4"), ElectOptions().runner(Runner::simulator).seed(7));
    std::cout << election.leader() << " won in " << election.messages() << " messages\n";
    Election raft = elect("raft", Network::generate("complete:5"), ElectOptions().crash_leader(2000).loss(0.05));
    for (Reign reign : raft.terms()) std::cout << reign.leader << " led term " << reign.term << "\n";
}
