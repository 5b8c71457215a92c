/* An election on a one-way ring. Each initiator sends its id round, and a larger initiator stops it. The id that comes
 * home has won, and is announced. rootmesh_plugin.h documents every entry. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rootmesh_plugin.h"

/* Each message here is one id. The kind named "announce" is counted apart from the others. */
enum { TOKEN, ANNOUNCE, KIND_COUNT };
static const char *const kinds[KIND_COUNT] = {"token", "announce"};

/* One processor's state. When you add a field, add it to write_state too. */
typedef struct {
    bool is_candidate;
} processor;

static void pass_on(rootmesh_plugin_node *node, uint32_t kind, uint64_t id) {
    node->host->send(node, ROOTMESH_PLUGIN_NEXT, kind, &id, sizeof id);
}

static void start(void *state, rootmesh_plugin_node *node) {
    ((processor *)state)->is_candidate = true;
    pass_on(node, TOKEN, node->id);
}

static void receive(void *state, rootmesh_plugin_node *node, uint32_t from, uint32_t kind, const void *message,
                    size_t length) {
    const processor *self = state;
    uint64_t id;
    (void)from, (void)length;
    memcpy(&id, message, sizeof id);
    if (kind == ANNOUNCE || id == node->id) {
        /* It is no news to the winner when its announcement returns. */
        if (node->host->decide(node, id)) pass_on(node, ANNOUNCE, id);
    } else if (id > node->id || !self->is_candidate) {
        pass_on(node, TOKEN, id);
    }
}

static uint64_t bound(const rootmesh_plugin_scale *scale, rootmesh_plugin_reply *reply) {
    (void)reply;
    return scale->initiators * scale->nodes;
}

static void *create(rootmesh_plugin_node *node) {
    (void)node;
    return calloc(1, sizeof(processor));
}

/* The checker copies states, and tells them apart by what write_state writes. */
static void *copy(const void *state, rootmesh_plugin_reply *reply) {
    void *twin = malloc(sizeof(processor));
    (void)reply;
    return twin ? memcpy(twin, state, sizeof(processor)) : NULL;
}

static void write_state(const void *state, rootmesh_plugin_reply *reply) {
    const processor *self = state;
    reply->host->write(reply, &self->is_candidate, sizeof self->is_candidate);
}

/* Traces and counterexamples show these two as JSON. */
static void describe_state(const void *state, rootmesh_plugin_reply *reply) {
    const char *json = ((const processor *)state)->is_candidate ? "{\"is_candidate\":true}" : "{\"is_candidate\":false}";
    reply->host->write(reply, json, strlen(json));
}

static void describe_message(uint32_t kind, const void *message, size_t length, rootmesh_plugin_reply *reply) {
    char json[64];
    uint64_t id;
    (void)length;
    memcpy(&id, message, sizeof id);
    snprintf(json, sizeof json, "{\"%s\":%" PRIu64 "}", kind == TOKEN ? "candidate" : "leader", id);
    reply->host->write(reply, json, strlen(json));
}

static const rootmesh_plugin_algorithm algorithm = {
    .size = sizeof algorithm,
    .name = "@NAME@",
    .formula = "kN",
    .needs = ROOTMESH_PLUGIN_NEEDS_ONE_WAY_RING,
    .winner = ROOTMESH_PLUGIN_WINNER_LARGEST_INITIATOR,
    /* Tokens may overtake each other here, so `rootmesh check` tries every order of arrival. Make this 1 if your
     * algorithm needs each link to keep its order. */
    .fifo = 0,
    /* Add ROOTMESH_PLUGIN_MAY_LOSE if losers need not learn who won, and ROOTMESH_PLUGIN_KNOWS_NEIGHBOURS to call
     * link_key. */
    .declares = 0,
    .kind_count = KIND_COUNT,
    .kinds = kinds,
    .start = start,
    .receive = receive,
    .bound = bound,
    .create = create,
    .destroy = free,
    .copy = copy,
    .write_state = write_state,
    .describe_state = describe_state,
    .describe_message = describe_message,
};

ROOTMESH_PLUGIN_EXPORT(&algorithm)
