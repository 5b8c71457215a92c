/* A plugin that uses every entry of ABI 1. Like the header beside it, it must never change: it stands for the plugins
 * that have already been built.
 *
 * On a ring every id goes all the way round, and the smallest wins. */
#include <rootmesh_plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const kinds[] = {"id"};
static const uint64_t spare_messages = 100;

typedef struct {
    uint64_t smallest, waiting;
} processor;

static void *create(rootmesh_plugin_node *node) {
    const rootmesh_plugin_link_key key = node->host->link_key(node, ROOTMESH_PLUGIN_NEXT);
    processor *self = calloc(1, sizeof *self);
    if (node->size < sizeof *node || node->host->size < sizeof *node->host || node->data != &spare_messages ||
        node->degree != 2 || node->shape.family != ROOTMESH_PLUGIN_SHAPE_RING || key.weight != 1.0 ||
        (key.smaller != node->id && key.larger != node->id))
        node->host->fail(node, "the node is not as the header says");
    if (self) self->smallest = node->id;
    return self;
}

static void start(void *state, rootmesh_plugin_node *node) {
    ((processor *)state)->waiting = 1;
    if (node->host->log_enabled(ROOTMESH_PLUGIN_LOG_WARN)) node->host->log(ROOTMESH_PLUGIN_LOG_WARN, "frozen starts");
    node->host->send(node, ROOTMESH_PLUGIN_NEXT, 0, &node->id, sizeof node->id);
}

static void receive(void *state, rootmesh_plugin_node *node, uint32_t from, uint32_t kind, const void *message,
                    size_t length) {
    processor *self = state;
    uint64_t id, leader = 0;
    memcpy(&id, message, sizeof id);
    if (id < self->smallest) self->smallest = id;
    if (id != node->id) {
        node->host->send(node, from ^ 1, kind, message, length);
        return;
    }
    self->waiting = 0;
    if (node->host->leader(node, NULL) || !node->host->decide(node, self->smallest) ||
        !node->host->leader(node, &leader) || leader != self->smallest)
        node->host->fail(node, "the decision is not as the header says");
}

static void *copy(const void *state, rootmesh_plugin_reply *reply) {
    void *twin = malloc(sizeof(processor));
    if (!twin) reply->host->fail_reply(reply, "out of memory");
    return twin ? memcpy(twin, state, sizeof(processor)) : NULL;
}

static void write_state(const void *state, rootmesh_plugin_reply *reply) {
    reply->host->write(reply, state, sizeof(processor));
}

static uint64_t bound(const rootmesh_plugin_scale *scale, rootmesh_plugin_reply *reply) {
    if (scale->size < sizeof *scale || reply->size < sizeof *reply || scale->links != scale->nodes)
        return ROOTMESH_PLUGIN_NO_BOUND;
    return scale->initiators * scale->nodes + *(const uint64_t *)reply->data;
}

static size_t put_aside(const void *state, rootmesh_plugin_reply *reply) {
    (void)reply;
    return (size_t)((const processor *)state)->waiting;
}

static bool tree_ports(const void *state, rootmesh_plugin_reply *reply) {
    const uint32_t port = ROOTMESH_PLUGIN_PREV;
    (void)state;
    reply->host->write(reply, &port, sizeof port);
    return true;
}

static void write_number(rootmesh_plugin_reply *reply, const char *field, uint64_t number) {
    char json[64];
    reply->host->write(reply, json, (size_t)sprintf(json, "{\"%s\":%llu}", field, (unsigned long long)number));
}

static void describe_state(const void *state, rootmesh_plugin_reply *reply) {
    write_number(reply, "smallest", ((const processor *)state)->smallest);
}

static void describe_message(uint32_t kind, const void *message, size_t length, rootmesh_plugin_reply *reply) {
    uint64_t id = kind;
    memcpy(&id, message, length);
    write_number(reply, "of", id);
}

static const rootmesh_plugin_algorithm frozen = {
    sizeof frozen, "frozen", "kN + 100", ROOTMESH_PLUGIN_NEEDS_ONE_WAY_RING, ROOTMESH_PLUGIN_WINNER_SMALLEST, 1, 1, kinds,
    &spare_messages, create, free, start, receive, copy, write_state, bound, put_aside, tree_ports, describe_state,
    describe_message,
};

ROOTMESH_PLUGIN_EXPORT(&frozen)
