/* An election by GHS, which prints the minimum spanning tree. */
#include <inttypes.h>
#include <rootmesh.h>
#include <stdio.h>

int main(void) {
    const rootmesh_link links[] = {{1, 2, 4.0}, {2, 3, 1.5}, {3, 1, 2.0}, {3, 4, 7.0}}, *tree;
    rootmesh_elect_options *options = rootmesh_elect_options_new();
    rootmesh_network *network = NULL;
    rootmesh_election *election = NULL;
    size_t count = 0;
    int failed = rootmesh_network_from_links(links, 4, &network) ||
                 rootmesh_elect_options_set_runner(options, ROOTMESH_RUNNER_SIMULATOR) ||
                 rootmesh_elect("ghs", network, options, &election) ||
                 rootmesh_election_tree(election, &tree, &count, NULL);
    if (failed) fprintf(stderr, "%s\n", rootmesh_last_error());
    for (size_t i = 0; i < count; i++) printf("%" PRIu64 " - %" PRIu64 "\n", tree[i].from, tree[i].to);
    rootmesh_election_free(election);
    rootmesh_network_free(network);
    rootmesh_elect_options_free(options);
    return failed;
}
