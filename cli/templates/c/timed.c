/* An election by majority on a complete network, which survives crashes and lost messages. A processor that hears of
 * no leader for a while enters the next term, and asks for votes. Each votes for whoever brings it into a term, and so
 * at most once in it. A majority makes a leader, whose heartbeats keep the others quiet. rootmesh_plugin.h documents
 * every entry. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rootmesh_plugin.h"

/* The ticks from one heartbeat to the next. A message takes at most 64. */
#define BEAT 150

enum { ASK, VOTE, HEARTBEAT, KIND_COUNT };
static const char *const kinds[KIND_COUNT] = {"ask", "vote", "heartbeat"};

enum { SILENCE, NEXT_BEAT, TIMER_COUNT };
static const char *const timers[TIMER_COUNT] = {"silence", "heartbeat"};

/* Every kind of message has these fields. */
typedef struct {
    uint64_t term, sender;
} letter;

/* One processor's state, which a crash loses. The host keeps its term, its timers and what it has saved. When you add
 * a field, add it to write_state too. */
typedef struct {
    uint64_t patience; /* The ticks of silence after which it stands for election. */
    uint64_t votes;    /* The votes for it in this term. */
} processor;

static void tell(rootmesh_plugin_node *node, uint32_t port, uint32_t kind) {
    const letter message = {node->host->term(node), node->id};
    node->host->send(node, port, kind, &message, sizeof message);
}

static void beat(rootmesh_plugin_node *node) {
    for (uint32_t port = 0; port < node->degree; port++) tell(node, port, HEARTBEAT);
    node->host->set_timer(node, NEXT_BEAT, BEAT);
}

/* Chance parts the candidates, which would otherwise split the vote again and again. The checker tries each slot. */
static void draw_patience(processor *self, rootmesh_plugin_node *node) {
    const uint32_t slots = (uint32_t)node->host->nodes(node);
    self->patience = BEAT * (2 + (uint64_t)node->host->choose(node, slots));
    node->host->set_timer(node, SILENCE, self->patience);
}

static void follow(processor *self, rootmesh_plugin_node *node, uint64_t term) {
    if (term > node->host->term(node)) {
        node->host->enter_term(node, term);
        /* Without this it could vote twice in one term, with a restart in between. */
        node->host->save(node, &term, sizeof term);
        node->host->cancel_timer(node, NEXT_BEAT);
    }
    self->votes = 0;
    if (self->patience == 0) draw_patience(self, node); /* It was no initiator. */
    node->host->set_timer(node, SILENCE, self->patience);
}

static void count_vote(processor *self, rootmesh_plugin_node *node) {
    if (2 * ++self->votes <= node->host->nodes(node)) return;
    self->votes = 0;
    node->host->decide(node, node->id);
    node->host->cancel_timer(node, SILENCE);
    beat(node);
}

/* It also runs after a restart, on a new state, unless you give `recover`. */
static void start(void *state, rootmesh_plugin_node *node) {
    uint64_t term;
    if (node->host->saved(node, &term, sizeof term) == sizeof term) node->host->enter_term(node, term);
    draw_patience(state, node);
}

static void receive(void *state, rootmesh_plugin_node *node, uint32_t from, uint32_t kind, const void *bytes,
                    size_t length) {
    processor *self = state;
    const uint64_t term = node->host->term(node);
    letter message;
    (void)length;
    memcpy(&message, bytes, sizeof message);
    if (kind == ASK && message.term > term) {
        follow(self, node, message.term);
        tell(node, from, VOTE);
    } else if (kind == HEARTBEAT && message.term >= term) {
        follow(self, node, message.term);
        node->host->decide(node, message.sender);
    } else if (kind == VOTE && message.term == term && self->votes > 0) {
        count_vote(self, node);
    }
}

static void timeout(void *state, rootmesh_plugin_node *node, uint32_t timer) {
    if (timer == NEXT_BEAT) {
        beat(node);
        return;
    }
    draw_patience(state, node);
    follow(state, node, node->host->term(node) + 1);
    for (uint32_t port = 0; port < node->degree; port++) tell(node, port, ASK);
    count_vote(state, node);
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
    reply->host->write(reply, &self->patience, sizeof self->patience);
    reply->host->write(reply, &self->votes, sizeof self->votes);
}

/* Traces and counterexamples show these two as JSON. */
static void describe_state(const void *state, rootmesh_plugin_reply *reply) {
    const processor *self = state;
    char json[80];
    snprintf(json, sizeof json, "{\"patience\":%" PRIu64 ",\"votes\":%" PRIu64 "}", self->patience, self->votes);
    reply->host->write(reply, json, strlen(json));
}

static void describe_message(uint32_t kind, const void *bytes, size_t length, rootmesh_plugin_reply *reply) {
    char json[80];
    letter message;
    (void)kind, (void)length;
    memcpy(&message, bytes, sizeof message);
    snprintf(json, sizeof json, "{\"term\":%" PRIu64 ",\"sender\":%" PRIu64 "}", message.term, message.sender);
    reply->host->write(reply, json, strlen(json));
}

static const rootmesh_plugin_algorithm algorithm = {
    .size = sizeof algorithm,
    .name = "@NAME@",
    .needs = ROOTMESH_PLUGIN_NEEDS_COMPLETE,
    .fifo = 1,
    .declares = ROOTMESH_PLUGIN_TIMERS | ROOTMESH_PLUGIN_CHANCE | ROOTMESH_PLUGIN_STABLE_STATE | ROOTMESH_PLUGIN_TERMS |
                ROOTMESH_PLUGIN_KNOWS_SIZE | ROOTMESH_PLUGIN_SURVIVES_CRASHES | ROOTMESH_PLUGIN_SURVIVES_LOSS,
    .kind_count = KIND_COUNT,
    .kinds = kinds,
    .timer_count = TIMER_COUNT,
    .timers = timers,
    .start = start,
    .receive = receive,
    .timeout = timeout,
    .create = create,
    .destroy = free,
    .copy = copy,
    .write_state = write_state,
    .describe_state = describe_state,
    .describe_message = describe_message,
};

ROOTMESH_PLUGIN_EXPORT(&algorithm)
