/* The smallest whole plugin: every node of a ring starts, and hears every id. */
#include <rootmesh_plugin.h>
#include <stdlib.h>
#include <string.h>

static const char *const kinds[] = {"present"};

/* The state is the smallest id seen. */
static void *create(rootmesh_plugin_node *node) {
    uint64_t *smallest = (uint64_t *)malloc(sizeof *smallest);
    if (smallest) *smallest = node->id;
    return smallest;
}

static void start(void *state, rootmesh_plugin_node *node) {
    (void)state;
    node->host->send(node, ROOTMESH_PLUGIN_NEXT, 0, &node->id, sizeof node->id);
}

static void receive(void *state, rootmesh_plugin_node *node, uint32_t from, uint32_t kind, const void *message,
                    size_t length) {
    uint64_t id, *smallest = (uint64_t *)state;
    (void)from;
    memcpy(&id, message, sizeof id);
    if (id < *smallest) *smallest = id;
    if (id == node->id)
        node->host->decide(node, *smallest);
    else
        node->host->send(node, ROOTMESH_PLUGIN_NEXT, kind, message, length);
}

static const rootmesh_plugin_algorithm roll_call = {
    .size = sizeof roll_call,
    .name = "roll-call",
    .needs = ROOTMESH_PLUGIN_NEEDS_ONE_WAY_RING,
    .winner = ROOTMESH_PLUGIN_WINNER_SMALLEST,
    .fifo = 1,
    .kind_count = 1,
    .kinds = kinds,
    .create = create,
    .destroy = free,
    .start = start,
    .receive = receive,
};

ROOTMESH_PLUGIN_EXPORT(&roll_call)
