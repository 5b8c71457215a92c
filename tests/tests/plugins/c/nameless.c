/* An anonymous ring on which one initiator's token counts its hops. It uses the entries that the timed template does
 * not: the diameter, in a step and in the bound; withdrawing; and a recovery of its own. */
#include <rootmesh_plugin.h>
#include <stdlib.h>
#include <string.h>

static const char *const kinds[] = {"token"};

static void *create(rootmesh_plugin_node *node) {
    if (node->id != 0 || node->host->diameter(node) != node->host->nodes(node) / 2) node->host->fail(node, "misinformed");
    return calloc(1, 1);
}

static void start(void *state, rootmesh_plugin_node *node) {
    const uint64_t hops = 1;
    (void)state;
    node->host->lose(node);
    node->host->send(node, ROOTMESH_PLUGIN_NEXT, 0, &hops, sizeof hops);
}

static void receive(void *state, rootmesh_plugin_node *node, uint32_t from, uint32_t kind, const void *message,
                    size_t length) {
    uint64_t hops;
    (void)state, (void)from;
    memcpy(&hops, message, sizeof hops);
    if (hops++ == node->host->nodes(node)) {
        node->host->withdraw(node);
        node->host->decide(node, node->id);
    } else {
        node->host->lose(node);
        node->host->send(node, ROOTMESH_PLUGIN_NEXT, kind, &hops, length);
    }
}

static void recover(void *state, rootmesh_plugin_node *node) {
    (void)state;
    node->host->lose(node);
}

static uint64_t bound(const rootmesh_plugin_scale *scale, rootmesh_plugin_reply *reply) {
    (void)reply;
    return 2 * scale->diameter + 1;
}

static const rootmesh_plugin_algorithm nameless = {
    .size = sizeof nameless,
    .name = "nameless",
    .needs = ROOTMESH_PLUGIN_NEEDS_ONE_WAY_RING,
    .kind_count = 1,
    .kinds = kinds,
    .create = create,
    .destroy = free,
    .start = start,
    .receive = receive,
    .bound = bound,
    .declares = ROOTMESH_PLUGIN_ANONYMOUS | ROOTMESH_PLUGIN_CENTRALIZED | ROOTMESH_PLUGIN_KNOWS_SIZE |
                ROOTMESH_PLUGIN_KNOWS_DIAMETER | ROOTMESH_PLUGIN_REELECTS,
    .recover = recover,
};

ROOTMESH_PLUGIN_EXPORT(&nameless)
