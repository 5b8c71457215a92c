/* A program written for ABI 1. It is built against the frozen header and against today's, and must never change. */
#undef NDEBUG
#include <assert.h>
#include <rootmesh.h>
#include <string.h>

#define AT(type, field, offset, size) \
    static_assert(offsetof(type, field) == offset && sizeof((type *)0)->field == size, #type "." #field " has moved")

static_assert(sizeof(rootmesh_status) == 4 && sizeof(rootmesh_link) == 24, "a size has changed");
AT(rootmesh_link, from, 0, 8);
AT(rootmesh_link, to, 8, 8);
AT(rootmesh_link, weight, 16, 8);
AT(rootmesh_event, kind, 0, 4);
AT(rootmesh_event, role, 4, 4);
AT(rootmesh_event, node, 8, 8);
AT(rootmesh_event, root, 16, 8);
AT(rootmesh_event, job, 24, 8);
AT(rootmesh_event, epoch, 32, 8);
AT(rootmesh_event, missed, 40, 8);
AT(rootmesh_event, json, 48, sizeof(char *));

static rootmesh_status second_time_lucky(rootmesh_job *job, void *word) {
    return rootmesh_job_attempt(job) == 1 ? rootmesh_job_crash(job, "first") : rootmesh_job_write(job, word, 3);
}

int main(void) {
    rootmesh_config *config = rootmesh_config_new();
    rootmesh_mesh *mesh;
    assert(rootmesh_config_set(config, "resend_after", 20) == ROOTMESH_OK);
    assert(rootmesh_config_add_handler(config, "lucky", second_time_lucky, "abi", NULL) == ROOTMESH_OK);
    assert(rootmesh_mesh_start(config, &mesh) == ROOTMESH_OK);
    rootmesh_config_free(config);

    rootmesh_ticket *ticket;
    const uint8_t *result;
    size_t length;
    assert(rootmesh_mesh_submit(mesh, "unlucky", NULL, 0, &ticket) == ROOTMESH_NOT_FOUND);
    assert(rootmesh_mesh_submit(mesh, "lucky", NULL, 0, &ticket) == ROOTMESH_OK);
    assert(rootmesh_ticket_wait(ticket, ROOTMESH_FOREVER, &result, &length) == ROOTMESH_OK);
    assert(length == 3 && memcmp(result, "abi", 3) == 0);
    rootmesh_ticket_free(ticket);

    uint64_t leader, epoch;
    rootmesh_events *events;
    const rootmesh_event *event;
    assert(rootmesh_mesh_wait_for_leader(mesh, ROOTMESH_FOREVER, &leader, &epoch) == ROOTMESH_OK);
    assert(rootmesh_mesh_events(mesh, &events) == ROOTMESH_OK &&
           rootmesh_events_next(events, 0, &event) == ROOTMESH_OK);
    assert(event->kind == ROOTMESH_EVENT_LEADERSHIP_GAINED && event->node == leader && event->epoch == epoch);
    assert(strstr(event->json, "leadership_gained"));
    rootmesh_events_free(events);
    rootmesh_mesh_free(mesh);

    const rootmesh_link links[] = {{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}, *tree;
    rootmesh_network *network;
    rootmesh_election *election;
    assert(rootmesh_network_from_links(links, 3, &network) == ROOTMESH_OK);
    assert(rootmesh_elect("ghs", network, NULL, &election) == ROOTMESH_OK);
    assert(rootmesh_election_tree(election, &tree, &length, NULL) == ROOTMESH_OK);
    assert(length == 2 && tree[1].from == 1 && tree[1].to == 3 && tree[1].weight == 2);
    rootmesh_election_free(election);
    rootmesh_network_free(network);
    return 0;
}
