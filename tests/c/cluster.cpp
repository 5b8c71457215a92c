// The cluster's C calls, mostly through the C++ wrapper. The argument is the address of a NATS server that takes the
// user "worker" with the password "secret".
#define ROOTMESH_CLUSTER
#include <cassert>
#include <rootmesh.hpp>

using namespace rootmesh;
using namespace std::chrono_literals;

template <class Body>
static bool fails(rootmesh_status status, const char *words, Body body) {
    try {
        body();
    } catch (const Error &error) {
        return error.status() == status && std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
}

static void null_pointers_are_refused() {
    assert(rootmesh_cluster_config_new(nullptr, nullptr, nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_config_set(nullptr, nullptr, 0) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_config_set_text(nullptr, nullptr, nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_config_expect_handler(nullptr, nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_join(nullptr, nullptr, nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_current(nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_mesh(nullptr, nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_submit(nullptr, nullptr, nullptr, 0, nullptr, nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_submit_batch(nullptr, nullptr, nullptr, nullptr, 0, nullptr, nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_collect(nullptr, 0, nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_status(nullptr, nullptr) == ROOTMESH_INVALID);
    assert(rootmesh_cluster_leave(nullptr, 0) == ROOTMESH_INVALID);
    rootmesh_cluster_config_free(nullptr);
    rootmesh_cluster_free(nullptr);
}

int main(int, char **argv) {
    null_pointers_are_refused();
    ClusterConfig where(argv[1], "from-c");
    where.set("max_queue_bytes", 1 << 22).set("max_result_bytes", 1 << 22).set("lease", 1h).expect_handler("twice");
    assert(fails(ROOTMESH_INVALID, "ack_wait", [&] { where.set("colour", 1); }));
    assert(fails(ROOTMESH_INVALID, "ca_file", [&] { where.set_text("colour", "red"); }));
    assert(fails(ROOTMESH_SERVER, "credentials", [&] { Cluster stranger(where); }));
    assert(fails(ROOTMESH_INVALID, "password", [&] { Cluster half(where.set_text("user", "worker")); }));
    where.set_text("password", "secret").set_text("member_name", "host");

    // A submitter comes and goes before there is a member.
    const std::uint64_t early = Cluster(where).submit("twice", "ab").id();
    std::promise<std::uint64_t> led;
    Config mesh;
    mesh.workers(2).handler("twice", [](Job &job) { return std::string(job.payload()).append(job.payload()); });
    mesh.leader_task([&led](const Term &term) {
        assert(Cluster::current().submit("twice", "l", Options().fence(term.epoch())).get() == "ll");
        led.set_value(term.epoch());
    });
    const Cluster member(where, mesh), client(where);
    assert(client.collect(early).get() == "abab");
    const std::string epoch = std::to_string(led.get_future().get());
    assert(member.status().find("\"epoch\":" + epoch + ",") != std::string::npos);
    assert(member.status().find("\"leader\":\"host-") != std::string::npos);
    assert(member.mesh().counter("succeeded") == 2);

    std::vector<Ticket<>> batch;
    client.submit_batch("twice", {"a", "", "c"}, batch);
    assert(batch[0].get() == "aa");
    assert(batch[1].get().empty());
    assert(batch[2].get() == "cc");
    const std::vector<std::string> mixed = {"a", std::string(2 << 20, 'x')};
    std::vector<Ticket<>> partial;
    assert(fails(ROOTMESH_TOO_LARGE, "max_payload", [&] { client.submit_batch("twice", mixed, partial); }));
    assert(partial[0].get() == "aa");
    assert(!partial[1].valid());
    Options keyed;
    assert(client.submit("twice", "k", keyed.key("one")).id() == member.submit("twice", "k", keyed).id());

    assert(fails(ROOTMESH_NOT_FOUND, "thrice", [&] { client.submit("thrice", ""); }));
    assert(fails(ROOTMESH_NOT_FOUND, "no job 7", [&] { client.collect(7); }));
    assert(fails(ROOTMESH_NOT_FOUND, "without a mesh", [&] { client.mesh(); }));
    assert(fails(ROOTMESH_NOT_FOUND, "no cluster", [&] { Cluster::current(); }));
    const auto submit_urgent = [&] { client.submit("twice", "", Options().priority(Priority::high)); };
    assert(fails(ROOTMESH_INVALID, "priority", submit_urgent));
    assert(client.submit("twice", "a", Options().delay(10ms)).get() == "aa");
    member.leave();
    assert(fails(ROOTMESH_SHUT_DOWN, "shut down", [&] { member.submit("twice", ""); }));
    assert(fails(ROOTMESH_TIMED_OUT, "timed out", [&] { client.submit("twice", "", Options().deadline(50ms)).get(); }));
}
