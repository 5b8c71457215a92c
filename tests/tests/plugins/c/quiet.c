/* Chang-Roberts with no announcement: a beaten node only loses. It uses each entry that the frozen header lacks. */
#include <rootmesh_plugin.h>
#include <stdlib.h>
#include <string.h>

#ifndef DECLARES
#define DECLARES ROOTMESH_PLUGIN_MAY_LOSE
#endif

static const char *const kinds[] = {"token"};

static void *create(rootmesh_plugin_node *node) {
    (void)node;
    return calloc(1, 1);
}

static void start(void *state, rootmesh_plugin_node *node) {
    (void)state;
    node->host->send(node, ROOTMESH_PLUGIN_NEXT, 0, &node->id, sizeof node->id);
}

static void receive(void *state, rootmesh_plugin_node *node, uint32_t from, uint32_t kind, const void *message,
                    size_t length) {
    uint64_t id;
    (void)from;
    memcpy(&id, message, sizeof id);
    if (id == node->id) node->host->decide(node, id);
    if (id <= node->id) return;
    if (node->host->lose(node)) *(char *)state = 1;
    node->host->send(node, ROOTMESH_PLUGIN_NEXT, kind, message, length);
}

static void *copy(const void *state, rootmesh_plugin_reply *reply) {
    (void)reply;
    return memcpy(malloc(1), state, 1);
}

static void write_state(const void *state, rootmesh_plugin_reply *reply) { reply->host->write(reply, state, 1); }

static void sketch(const void *state, rootmesh_plugin_node *node) {
    if (!*(const char *)state) return;
    node->host->label(node, "beaten");
    node->host->group(node, "losers");
    node->host->mark(node, ROOTMESH_PLUGIN_PREV, "testing");
    node->host->mark(node, ROOTMESH_PLUGIN_PREV, "branch");
    node->host->mark(node, 7, "nowhere");
}

static bool worst_order(const rootmesh_plugin_scale *scale, rootmesh_plugin_reply *reply) {
    for (uint64_t rank = scale->initiators; rank > 0; rank--) reply->host->write(reply, &rank, sizeof rank);
    return true;
}

static const rootmesh_plugin_algorithm quiet = {
    .size = sizeof quiet,
    .name = "quiet",
    .needs = ROOTMESH_PLUGIN_NEEDS_ONE_WAY_RING,
    .winner = ROOTMESH_PLUGIN_WINNER_LARGEST,
    .kind_count = 1,
    .kinds = kinds,
    .create = create,
    .destroy = free,
    .start = start,
    .receive = receive,
    .copy = copy,
    .write_state = write_state,
    .declares = DECLARES,
    .sketch = sketch,
    .worst_order = worst_order,
};

ROOTMESH_PLUGIN_EXPORT(&quiet)
