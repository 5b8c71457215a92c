/* Valleys, an example Rootmesh plugin in C. Two-way ring; the smallest id of all wins.
 *
 * Every processor tells both neighbours its id. Only a valley, whose id is below both of theirs, sends a token round
 * the ring, and a token dies at the first smaller id. At most every second processor is a valley, so the greetings and
 * the tokens cost at most 2N + N * max(1, N / 2) messages.
 *
 *     cc -shared -fPIC -I include plugins/examples/valleys/valleys.c -o libvalleys.so */
#include <rootmesh_plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each message is one id. */
enum { HELLO, TOKEN, ANNOUNCE, KIND_COUNT };
static const char *const kinds[KIND_COUNT] = {"hello", "token", "announce"};

typedef struct {
    bool awake;
    uint8_t higher_neighbours;
} processor;

static void send_id(rootmesh_plugin_node *node, uint32_t port, uint32_t kind, uint64_t id) {
    node->host->send(node, port, kind, &id, sizeof id);
}

static void *create(rootmesh_plugin_node *node) {
    (void)node;
    return calloc(1, sizeof(processor));
}

static void wake(void *state, rootmesh_plugin_node *node) {
    processor *self = state;
    if (!self->awake) {
        self->awake = true;
        send_id(node, ROOTMESH_PLUGIN_NEXT, HELLO, node->id);
        send_id(node, ROOTMESH_PLUGIN_PREV, HELLO, node->id);
    }
}

static void receive(void *state, rootmesh_plugin_node *node, uint32_t from, uint32_t kind, const void *message,
                    size_t length) {
    processor *self = state;
    uint64_t id;
    (void)from, (void)length;
    memcpy(&id, message, sizeof id);
    wake(self, node);
    if (kind == HELLO) {
        /* On a ring of one, both neighbours are the processor itself. */
        if (id >= node->id && ++self->higher_neighbours == 2) send_id(node, ROOTMESH_PLUGIN_NEXT, TOKEN, node->id);
    } else if (kind == ANNOUNCE || id == node->id) {
        if (node->host->decide(node, id)) send_id(node, ROOTMESH_PLUGIN_NEXT, ANNOUNCE, id);
    } else if (id < node->id) {
        send_id(node, ROOTMESH_PLUGIN_NEXT, TOKEN, id);
    }
}

static void *copy(const void *state, rootmesh_plugin_reply *reply) {
    processor *twin = malloc(sizeof *twin);
    (void)reply;
    if (twin) *twin = *(const processor *)state;
    return twin;
}

static void write_state(const void *state, rootmesh_plugin_reply *reply) {
    const processor *self = state;
    reply->host->write(reply, &self->awake, sizeof self->awake);
    reply->host->write(reply, &self->higher_neighbours, sizeof self->higher_neighbours);
}

static void describe_state(const void *state, rootmesh_plugin_reply *reply) {
    const processor *self = state;
    char json[64];
    int length = snprintf(json, sizeof json, "{\"awake\":%s,\"higher_neighbours\":%d}", self->awake ? "true" : "false",
                          self->higher_neighbours);
    reply->host->write(reply, json, (size_t)length);
}

static uint64_t bound(const rootmesh_plugin_scale *scale, rootmesh_plugin_reply *reply) {
    uint64_t valleys = scale->nodes < 2 ? 1 : scale->nodes / 2;
    (void)reply;
    return (2 + valleys) * scale->nodes;
}

static const rootmesh_plugin_algorithm valleys = {
    .size = sizeof valleys,
    .name = "valleys",
    .formula = "2N + N max(1, N/2)",
    .needs = ROOTMESH_PLUGIN_NEEDS_RING,
    .winner = ROOTMESH_PLUGIN_WINNER_SMALLEST,
    .kind_count = KIND_COUNT,
    .kinds = kinds,
    .create = create,
    .destroy = free,
    .start = wake,
    .receive = receive,
    .copy = copy,
    .write_state = write_state,
    .bound = bound,
    .describe_state = describe_state,
};

ROOTMESH_PLUGIN_EXPORT(&valleys)
