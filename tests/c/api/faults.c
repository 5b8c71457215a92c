/* Elections with timers and faults. */
#include <math.h>

#include "support.h"

static rootmesh_network *five(void) {
    rootmesh_network *network;
    OK(rootmesh_network_generate("complete:5", ROOTMESH_ORDER_ASCENDING, 0, &network));
    return network;
}

TEST(raft_has_a_new_term_after_its_leader_crashes) {
    rootmesh_network *network = five();
    rootmesh_elect_options *options = rootmesh_elect_options_new();
    rootmesh_election *election;
    const rootmesh_reign *terms;
    size_t count;
    uint64_t leader, leaderless;
    char *json;
    OK(rootmesh_elect_options_add_crash_leader(options, 3000));
    OK(rootmesh_elect("raft", network, options, &election));
    OK(rootmesh_election_terms(election, &terms, &count));
    OK(rootmesh_election_leader(election, &leader));
    OK(rootmesh_election_leaderless(election, &leaderless));
    CHECK(count == 2);
    CHECK(terms[0].until == 3000);
    CHECK(terms[1].until == ROOTMESH_FOREVER);
    CHECK(terms[1].term > terms[0].term);
    CHECK(terms[1].leader == leader);
    CHECK(terms[0].leader != leader);
    CHECK(leaderless == terms[0].at + terms[1].at - 3000);
    OK(rootmesh_election_json(election, &json));
    CHECK(strstr(json, "\"messages_by_kind\""));
    CHECK(mentions(json, "\"terms\":[{"));
    rootmesh_election_free(election);

    OK(rootmesh_elect("ghs", network, NULL, &election));
    REFUSED(rootmesh_election_terms(election, &terms, &count), ROOTMESH_NOT_FOUND, "no terms");
    rootmesh_election_free(election);
    rootmesh_elect_options_free(options);
    rootmesh_network_free(network);
}

TEST(a_run_that_goes_wrong_still_gives_its_terms) {
    rootmesh_network *network = five();
    rootmesh_elect_options *options = rootmesh_elect_options_new();
    rootmesh_election *election;
    const rootmesh_reign *terms;
    size_t count;
    uint64_t leader;
    char *json;
    OK(rootmesh_elect_options_add_partition(options, (uint64_t[]){1, 2}, 2, 1000, 4000));
    REFUSED(rootmesh_elect("bully", network, options, &election), ROOTMESH_ELECTION_FAILED, "lead");
    OK(rootmesh_election_run("bully", network, options, &election));
    REFUSED(rootmesh_election_leader(election, &leader), ROOTMESH_ELECTION_FAILED, "lead");
    OK(rootmesh_election_terms(election, &terms, &count));
    CHECK(count >= 2);
    CHECK(terms[0].leader == 5);
    CHECK(terms[1].leader == 2);
    CHECK(terms[1].at > 1000);
    CHECK(terms[1].until > 4000);
    OK(rootmesh_election_json(election, &json));
    CHECK(mentions(json, "\"violation\""));
    rootmesh_election_free(election);
    rootmesh_elect_options_free(options);
    rootmesh_network_free(network);
}

TEST(a_fault_that_cannot_be_is_refused) {
    rootmesh_network *network = five();
    rootmesh_elect_options *options = rootmesh_elect_options_new();
    rootmesh_election *election;
    REFUSED(rootmesh_elect_options_set_loss(options, 1.5), ROOTMESH_INVALID, "from 0 to 1");
    REFUSED(rootmesh_elect_options_set_loss(options, NAN), ROOTMESH_INVALID, "from 0 to 1");
    OK(rootmesh_elect_options_add_restart(options, 2, 500));
    REFUSED(rootmesh_election_run("raft", network, options, &election), ROOTMESH_INVALID, "crash");
    OK(rootmesh_elect_options_add_crash(options, 2, 100));
    OK(rootmesh_elect_options_add_crash(options, 77, 100));
    REFUSED(rootmesh_election_run("raft", network, options, &election), ROOTMESH_INVALID, "77");
    rootmesh_elect_options_free(options);
    rootmesh_network_free(network);
}
