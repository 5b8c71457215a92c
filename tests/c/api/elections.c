/* Networks, elections and plugins. */
#include <math.h>
#include <unistd.h>

#include "support.h"

TEST(every_algorithm_elects_by_name_on_both_runners_and_without_timers_in_a_mesh) {
    size_t built_in = 0;
    while (rootmesh_algorithm_name(built_in)) built_in++;
    REFUSED(rootmesh_load_plugin("missing.so"), ROOTMESH_BAD_PLUGIN, "missing.so");
    OK(rootmesh_load_plugin(plugin));
    OK(rootmesh_load_plugin(plugin));
    CHECK(strcmp(rootmesh_algorithm_name(built_in), "valleys") == 0);
    CHECK(rootmesh_algorithm_name(built_in + 1) == NULL);

    rootmesh_elect_options *options = rootmesh_elect_options_new();
    const char *name;
    for (size_t i = 0; (name = rootmesh_algorithm_name(i)); i++) {
        rootmesh_network *network;
        char *json;
        OK(rootmesh_algorithm_json(name, &json));
        const char *family = strstr(json, "\"network\":\"tree\"")       ? "tree:9"
                             : strstr(json, "\"network\":\"complete\"") ? "complete:9"
                                                                        : "ring:9";
        bool bounded = !strstr(json, "\"bound\":null"), timed = strstr(json, "\"timers\":true");
        bool smallest = strstr(json, "\"winner\":\"smallest");
        rootmesh_string_free(json);
        OK(rootmesh_network_generate(family, ROOTMESH_ORDER_RANDOM, i, &network));
        for (int32_t runner = ROOTMESH_RUNNER_THREADS; runner <= ROOTMESH_RUNNER_SIMULATOR; runner++) {
            rootmesh_election *election;
            uint64_t leader, messages, bound = UINT64_MAX;
            double time;
            OK(rootmesh_elect_options_set_runner(options, runner));
            OK(rootmesh_elect(name, network, options, &election));
            OK(rootmesh_election_leader(election, &leader));
            OK(rootmesh_election_messages(election, &messages));
            CHECK(rootmesh_election_bound(election, &bound) == (bounded ? ROOTMESH_OK : ROOTMESH_NOT_FOUND));
            CHECK(leader >= 1);
            CHECK(leader <= (smallest ? 1 : 9));
            CHECK(messages >= 8);
            CHECK(messages <= bound);
            CHECK((rootmesh_election_time(election, &time) == ROOTMESH_OK) == (runner == ROOTMESH_RUNNER_SIMULATOR));
            rootmesh_election_free(election);
        }
        rootmesh_network_free(network);

        rootmesh_config *config = basic_config(1);
        OK(rootmesh_config_set_min_roots(config, 4));
        OK(rootmesh_config_set_algorithm(config, name));
        rootmesh_mesh *mesh;
        if (timed) {
            REFUSED(rootmesh_mesh_start(config, &mesh), ROOTMESH_INVALID, name);
            rootmesh_config_free(config);
            continue;
        }
        mesh = start(config);
        OK(rootmesh_mesh_wait_for_leader(mesh, PATIENCE, NULL, NULL));
        rootmesh_mesh_free(mesh);
    }
    rootmesh_elect_options_free(options);
}

TEST(ghs_gives_the_lightest_tree) {
    const rootmesh_link links[] = {{30, 10, 2.5}, {10, 20, -1}, {20, 30, 7}, {40, 30, 0}}, *tree;
    rootmesh_network *network;
    rootmesh_election *election;
    size_t size;
    double weight;
    OK(rootmesh_network_from_links(links, 4, &network));
    CHECK(rootmesh_network_nodes(network) == 4);
    CHECK(rootmesh_network_links(network) == 4);
    CHECK(rootmesh_network_ids(network)[0] == 30);
    REFUSED(rootmesh_elect("peterson", network, NULL, &election), ROOTMESH_INVALID, "ghs");
    REFUSED(rootmesh_elect("paxos", network, NULL, &election), ROOTMESH_NOT_FOUND, "paxos");
    OK(rootmesh_elect("ghs", network, NULL, &election));
    rootmesh_network_free(network);
    OK(rootmesh_election_tree(election, &tree, &size, &weight));
    const rootmesh_link lightest[] = {{10, 20, -1}, {30, 40, 0}, {10, 30, 2.5}};
    CHECK(size == 3);
    CHECK(weight == 1.5);
    CHECK(memcmp(tree, lightest, sizeof lightest) == 0);
    rootmesh_election_free(election);
}

TEST(a_bad_network_is_refused_with_its_cause) {
    rootmesh_network *network;
    REFUSED(rootmesh_network_ring((uint64_t[]){4, 4}, 2, &network), ROOTMESH_INVALID, "id 4 is repeated");
    REFUSED(rootmesh_network_ring(NULL, (size_t)-1, &network), ROOTMESH_TOO_LARGE, "limit");
    const rootmesh_link apart[] = {{1, 2, 1}, {3, 4, 1}}, unweighable = {1, 2, NAN};
    REFUSED(rootmesh_network_from_links(apart, 2, &network), ROOTMESH_INVALID, "disconnected");
    REFUSED(rootmesh_network_from_links(&unweighable, 1, &network), ROOTMESH_INVALID, "finite");
    REFUSED(rootmesh_network_generate("ring:99999999999", 0, 0, &network), ROOTMESH_TOO_LARGE, "limit");
    REFUSED(rootmesh_network_generate("ring:3", 7, 0, &network), ROOTMESH_INVALID, "order");
}

TEST(options_reach_the_simulator_and_a_refused_run_writes_no_trace) {
    rootmesh_network *ring;
    rootmesh_election *election;
    rootmesh_elect_options *options = rootmesh_elect_options_new();
    OK(rootmesh_network_generate("ring:4", ROOTMESH_ORDER_ASCENDING, 0, &ring));
    OK(rootmesh_network_set_ids(ring, (uint64_t[]){5, 2, 9, 7}, 4));
    OK(rootmesh_elect_options_set_delays(options, ROOTMESH_DELAYS_UNIT));
    OK(rootmesh_elect_options_set_trace(options, "trace.jsonl"));
    OK(rootmesh_elect_options_set_initiators(options, (uint64_t[]){1}, 1));
    REFUSED(rootmesh_elect("chang-roberts", ring, options, &election), ROOTMESH_INVALID, "initiator 1");
    CHECK(access("trace.jsonl", F_OK) == -1);

    uint64_t leader, announcements;
    double time;
    char *json;
    OK(rootmesh_elect_options_set_initiators(options, (uint64_t[]){9}, 1));
    OK(rootmesh_elect("chang-roberts", ring, options, &election));
    OK(rootmesh_election_leader(election, &leader));
    OK(rootmesh_election_announcements(election, &announcements));
    OK(rootmesh_election_time(election, &time));
    OK(rootmesh_election_json(election, &json));
    CHECK(leader == 9);
    CHECK(announcements == 4);
    CHECK(time == 8);
    CHECK(mentions(json, "messages_by_kind"));
    CHECK(unlink("trace.jsonl") == 0);
    CHECK(rootmesh_election_tree(election, NULL, NULL, NULL) == ROOTMESH_NOT_FOUND);
    rootmesh_election_free(election);

    OK(rootmesh_elect_options_set_trace(options, "no/such/folder"));
    REFUSED(rootmesh_elect("chang-roberts", ring, options, &election), ROOTMESH_SYSTEM, "no/such/folder");
    OK(rootmesh_elect_options_set_trace(options, NULL));
    OK(rootmesh_elect_options_set_max_messages(options, 2));
    REFUSED(rootmesh_elect("chang-roberts", ring, options, &election), ROOTMESH_ELECTION_FAILED, "still talking");
    rootmesh_elect_options_free(options);
    rootmesh_network_free(ring);
}
