/* The Rootmesh plugin ABI: all that an election algorithm in C or C++ needs. A plugin links against nothing.
 *
 * Fill in a rootmesh_plugin_algorithm for each algorithm, name them all in ROOTMESH_PLUGIN_EXPORT, and build a shared
 * library. `rootmesh plugin new DIR --lang c` writes a working example.
 *
 * Threads    The host calls an algorithm from many threads at once, but uses each state on one thread at a time.
 * Purity     The same state and event must always give the same step: use no globals, clocks or random numbers,
 *            but the host's timers and `choose`.
 * Ownership  A pointer that the host passes in is valid until that call returns. The host copies what you pass to its
 *            functions. Your tables, and all that they point to, must last as long as the process.
 * Unwinding  No exception or longjmp may leave one of your functions.
 * Growth     Each table begins with its size and only ever grows at its end. The host takes entries past the end of
 *            yours to be null. Before calling `lose`, compare its offset with the host's `size`. Each entry from
 *            `set_timer` on needs a declaration, and ROOTMESH_PLUGIN_EXPORT refuses a host that is too old for it.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef ROOTMESH_PLUGIN_H
#define ROOTMESH_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises only with a change that older hosts cannot follow. */
#define ROOTMESH_PLUGIN_ABI 1
/* The most bytes in a message: 4 KiB, less room for what the host adds. */
#define ROOTMESH_PLUGIN_MAX_MESSAGE 4088
/* The most kinds of message in one algorithm, and the most timers. */
#define ROOTMESH_PLUGIN_MAX_KINDS 256
/* What `bound` returns if it promises nothing at that scale. */
#define ROOTMESH_PLUGIN_NO_BOUND UINT64_MAX
/* Timers count ticks. This many are the longest that a message takes on a link. */
#define ROOTMESH_PLUGIN_TICKS_PER_DELAY 64
/* What `saved` returns to a processor that has never saved. */
#define ROOTMESH_PLUGIN_NOTHING_SAVED SIZE_MAX

/* The two ports of a processor on a ring. */
enum { ROOTMESH_PLUGIN_NEXT = 0, ROOTMESH_PLUGIN_PREV = 1 };

/* The network that an algorithm needs. */
enum {
    ROOTMESH_PLUGIN_NEEDS_ANY = 0,
    ROOTMESH_PLUGIN_NEEDS_ONE_WAY_RING = 1, /* It sends only on ROOTMESH_PLUGIN_NEXT. */
    ROOTMESH_PLUGIN_NEEDS_RING = 2,
    ROOTMESH_PLUGIN_NEEDS_TREE = 3,
    ROOTMESH_PLUGIN_NEEDS_TORUS = 4,
    ROOTMESH_PLUGIN_NEEDS_HYPERCUBE = 5,
    ROOTMESH_PLUGIN_NEEDS_COMPLETE = 6
};

/* Who wins. The host holds each run to it. */
enum {
    ROOTMESH_PLUGIN_WINNER_ANY = 0,
    ROOTMESH_PLUGIN_WINNER_SMALLEST = 1,
    ROOTMESH_PLUGIN_WINNER_SMALLEST_INITIATOR = 2,
    ROOTMESH_PLUGIN_WINNER_LARGEST = 3,
    ROOTMESH_PLUGIN_WINNER_LARGEST_INITIATOR = 4
};

/* What else an algorithm declares. Join them with `|`. */
enum {
    ROOTMESH_PLUGIN_MAY_LOSE = 1,            /* A processor may end as lost. Otherwise each must name the leader. */
    ROOTMESH_PLUGIN_KNOWS_NEIGHBOURS = 2,    /* It calls `link_key`, and so learns its neighbours' ids. */
    ROOTMESH_PLUGIN_MINIMUM_TREE = 4,        /* Its `tree_ports` make a minimum spanning tree. */
    ROOTMESH_PLUGIN_CENTRALIZED = 8,         /* It takes exactly one initiator. */
    ROOTMESH_PLUGIN_TIMERS = 16,             /* It calls `set_timer`, and has `timers` and `timeout`. */
    ROOTMESH_PLUGIN_CHANCE = 32,             /* It calls `choose`. */
    ROOTMESH_PLUGIN_STABLE_STATE = 64,       /* It calls `save` and `saved`. */
    ROOTMESH_PLUGIN_KNOWS_SIZE = 128,        /* It calls `nodes`. */
    ROOTMESH_PLUGIN_KNOWS_DIAMETER = 256,    /* It calls `diameter`. */
    ROOTMESH_PLUGIN_ANONYMOUS = 512,         /* Every `id` is 0. The winner decides for that, and the others lose. */
    ROOTMESH_PLUGIN_REELECTS = 1024,         /* It calls `withdraw`, and need never fall silent. */
    ROOTMESH_PLUGIN_TERMS = 2048,            /* It calls `enter_term`, and so re-elects too. */
    ROOTMESH_PLUGIN_SURVIVES_CRASHES = 4096, /* It claims to survive crashes and restarts. */
    ROOTMESH_PLUGIN_SURVIVES_LOSS = 8192     /* It claims to survive lost messages, partitions and false time-outs. */
};

/* The family of a network. Take one that you do not know for a graph. */
enum {
    ROOTMESH_PLUGIN_SHAPE_GRAPH = 0,
    ROOTMESH_PLUGIN_SHAPE_RING = 1,
    ROOTMESH_PLUGIN_SHAPE_TREE = 2,
    ROOTMESH_PLUGIN_SHAPE_TORUS = 3,     /* Ports: right if cols > 1, down if rows > 1, left if cols > 2, up if rows > 2. */
    ROOTMESH_PLUGIN_SHAPE_HYPERCUBE = 4, /* Port i crosses dimension i. */
    ROOTMESH_PLUGIN_SHAPE_COMPLETE = 5   /* At least four processors: fewer make a tree or a ring. */
};

/* The levels of the host's log. */
enum {
    ROOTMESH_PLUGIN_LOG_ERROR = 1,
    ROOTMESH_PLUGIN_LOG_WARN = 2,
    ROOTMESH_PLUGIN_LOG_INFO = 3,
    ROOTMESH_PLUGIN_LOG_DEBUG = 4,
    ROOTMESH_PLUGIN_LOG_TRACE = 5
};

/* The kind of a network. */
typedef struct rootmesh_plugin_shape {
    uint32_t family;     /* ROOTMESH_PLUGIN_SHAPE_ */
    uint32_t rows, cols; /* Of a torus; otherwise 0. */
} rootmesh_plugin_shape;

/* A link's weight, with its ends' ids to break ties. */
typedef struct rootmesh_plugin_link_key {
    double weight;
    uint64_t smaller, larger;
} rootmesh_plugin_link_key;

/* The size of a run. */
typedef struct rootmesh_plugin_scale {
    size_t size;
    uint64_t nodes, links, initiators;
    rootmesh_plugin_shape shape;
    uint64_t diameter; /* Only for an algorithm that declares ROOTMESH_PLUGIN_KNOWS_DIAMETER. */
} rootmesh_plugin_scale;

typedef struct rootmesh_plugin_host rootmesh_plugin_host;

/* A processor's view of the world during one call. Hand the host this very pointer, never a copy. */
typedef struct rootmesh_plugin_node {
    size_t size;
    const rootmesh_plugin_host *host;
    const void *data; /* The algorithm's `data`. */
    uint64_t id;
    uint32_t degree; /* The ports are 0 to degree - 1. */
    rootmesh_plugin_shape shape;
} rootmesh_plugin_node;

/* Takes the output of a call that is not a step. Hand the host this very pointer, never a copy. */
typedef struct rootmesh_plugin_reply {
    size_t size;
    const rootmesh_plugin_host *host;
    const void *data; /* The algorithm's `data`. */
} rootmesh_plugin_reply;

/* What the host does for a plugin. Text is UTF-8 and ends in a zero byte. */
struct rootmesh_plugin_host {
    size_t size;
    /* Sends `length` bytes, which must hold no padding or pointers. Returns false once the step has failed. */
    bool (*send)(rootmesh_plugin_node *node, uint32_t port, uint32_t kind, const void *message, size_t length);
    /* Records who leads, and returns whether that is news here. To name another, withdraw first. */
    bool (*decide)(rootmesh_plugin_node *node, uint64_t leader);
    /* Returns whether this processor has decided, and if so stores for whom, unless `leader` is null. */
    bool (*leader)(rootmesh_plugin_node *node, uint64_t *leader);
    /* The key of the link on `port`. The algorithm must declare ROOTMESH_PLUGIN_KNOWS_NEIGHBOURS. */
    rootmesh_plugin_link_key (*link_key)(rootmesh_plugin_node *node, uint32_t port);
    /* Ends the run, once this call returns, with an error that names this processor and gives `reason`. */
    void (*fail)(rootmesh_plugin_node *node, const char *reason);
    /* Appends bytes to a reply. */
    void (*write)(rootmesh_plugin_reply *reply, const void *bytes, size_t length);
    /* As `fail`, from a call that is not a step. */
    void (*fail_reply)(rootmesh_plugin_reply *reply, const char *reason);
    /* Whether the host keeps log lines of this level, and how to give it one. Both work on any thread at any time. */
    bool (*log_enabled)(uint32_t level);
    void (*log)(uint32_t level, const char *text);
    /* Records that this processor does not lead, and returns whether that is news here. It may still learn who does. */
    bool (*lose)(rootmesh_plugin_node *node);
    /* From `sketch` only: a few words about the state; the group, such as a fragment, whose colour the processor takes;
     * and what it takes a link to be. The viewer has styles for "branch", "core", "rejected" and "testing". */
    void (*label)(rootmesh_plugin_node *node, const char *text);
    void (*group)(rootmesh_plugin_node *node, const char *name);
    void (*mark)(rootmesh_plugin_node *node, uint32_t port, const char *mark);
    /* Has `timeout` called in 1 to 1,000,000,000 ticks. `timer` indexes `timers`. Setting it again replaces it. */
    void (*set_timer)(rootmesh_plugin_node *node, uint32_t timer, uint64_t ticks);
    void (*cancel_timer)(rootmesh_plugin_node *node, uint32_t timer);
    /* One of 0 to n - 1, by chance. The checker tries each. A step may draw 1,024 times. */
    uint32_t (*choose)(rootmesh_plugin_node *node, uint32_t n);
    /* Replaces the stable state, which is all that a crash leaves, with up to 4,096 bytes. They must hold no padding or
     * pointers, and are safe before the step's messages leave. */
    void (*save)(rootmesh_plugin_node *node, const void *bytes, size_t length);
    /* Copies up to `room` bytes of the stable state, and returns its length or ROOTMESH_PLUGIN_NOTHING_SAVED. */
    size_t (*saved)(rootmesh_plugin_node *node, void *bytes, size_t room);
    /* Names no leader any more, and so stops leading or being lost. It may then decide again. */
    void (*withdraw)(rootmesh_plugin_node *node);
    /* Enters a later term, and withdraws. The same term changes nothing, and an earlier one is a fault. */
    void (*enter_term)(rootmesh_plugin_node *node, uint64_t term);
    /* The term that it is in: 0 at first, and after a restart. */
    uint64_t (*term)(rootmesh_plugin_node *node);
    /* The number of processors, and the most links between two of them. `create` may ask too. */
    uint64_t (*nodes)(rootmesh_plugin_node *node);
    uint64_t (*diameter)(rootmesh_plugin_node *node);
};

/* The id at the far end of `port`. The algorithm must declare ROOTMESH_PLUGIN_KNOWS_NEIGHBOURS. */
static inline uint64_t rootmesh_plugin_neighbour(rootmesh_plugin_node *node, uint32_t port) {
    const rootmesh_plugin_link_key key = node->host->link_key(node, port);
    return key.smaller == node->id ? key.larger : key.smaller;
}

/* One algorithm. */
typedef struct rootmesh_plugin_algorithm {
    size_t size;         /* sizeof(rootmesh_plugin_algorithm) */
    const char *name;    /* 1 to 64 ASCII letters, digits, '-' and '_'. */
    const char *formula; /* The bound as people read it, in N nodes, E links and k initiators. May be null. */
    uint32_t needs;      /* ROOTMESH_PLUGIN_NEEDS_ */
    uint32_t winner;     /* ROOTMESH_PLUGIN_WINNER_ */
    uint32_t fifo;       /* 1 if links must keep the order of messages. With 0, the checker tries every order. */
    uint32_t kind_count;
    /* The name of each kind of message, read when one is first sent. The kind "announce" only spreads the result, and
     * is counted apart from the algorithm's own messages, up to one for each of the sender's ports. */
    const char *const *kinds;
    const void *data; /* Yours. It comes back in each node and reply. */

    /* A processor's state before anything has happened, or null if there is no memory. It may not send or decide. */
    void *(*create)(rootmesh_plugin_node *node);
    /* Called once on each state that `create` or `copy` returned. */
    void (*destroy)(void *state);
    /* Called once on each initiator, before it receives anything. */
    void (*start)(void *state, rootmesh_plugin_node *node);
    /* Called for each message. Its bytes have no particular alignment: read them with memcpy. */
    void (*receive)(void *state, rootmesh_plugin_node *node, uint32_t from, uint32_t kind, const void *message,
                    size_t length);

    /* All that follows may be null. The checker needs `copy` and `write_state`. */

    /* An independent copy, or null if there is no memory. */
    void *(*copy)(const void *state, rootmesh_plugin_reply *reply);
    /* Writes all that the processor's future depends on, field by field: a struct's padding would make equal states
     * differ. The host itself keeps the id, the leader, the term, the timers and the stable state. */
    void (*write_state)(const void *state, rootmesh_plugin_reply *reply);
    /* The most messages of its own that it sends, or ROOTMESH_PLUGIN_NO_BOUND. */
    uint64_t (*bound)(const rootmesh_plugin_scale *scale, rootmesh_plugin_reply *reply);
    /* How many messages it has put aside for later. A correct run ends with none. */
    size_t (*put_aside)(const void *state, rootmesh_plugin_reply *reply);
    /* Writes its ports on the spanning tree, each a uint32_t, and returns true; or returns false if it builds none.
     * The port towards the leader must be among them. The host holds each run to it. */
    bool (*tree_ports)(const void *state, rootmesh_plugin_reply *reply);
    /* Writes the state as JSON, for traces. By default they show the bytes of `write_state`. */
    void (*describe_state)(const void *state, rootmesh_plugin_reply *reply);
    /* Writes a message as JSON, for traces. By default they show its 64-bit words, or else its bytes. */
    void (*describe_message)(uint32_t kind, const void *message, size_t length, rootmesh_plugin_reply *reply);
    uint32_t declares; /* ROOTMESH_PLUGIN_MAY_LOSE and the like, or 0. */
    /* Tells the viewer how to draw the processor, through `label`, `group` and `mark`. It is called after each step of
     * a traced run, and may not send or decide. */
    void (*sketch)(const void *state, rootmesh_plugin_node *node);
    /* Writes the order of ids that costs the most messages and returns true, or returns false if none is known. That is
     * 1 to k, each a uint64_t, for the initiators from the smallest id to the largest. They take the first positions. */
    bool (*worst_order)(const rootmesh_plugin_scale *scale, rootmesh_plugin_reply *reply);
    uint32_t timer_count;
    const char *const *timers; /* The name of each timer, read when it is first used. No two may be the same. */
    /* Called when a timer's ticks have passed. It is then no longer set. */
    void (*timeout)(void *state, rootmesh_plugin_node *node, uint32_t timer);
    /* Called after a restart, on a new state from `create`. If it is null, `start` is called. */
    void (*recover)(void *state, rootmesh_plugin_node *node);
    /* Leave it null. Through it, a plugin in Rust takes a whole run in its own copy of the simulator. */
    bool (*simulate)(const void *request, size_t length, rootmesh_plugin_reply *reply);
} rootmesh_plugin_algorithm;

/* What one library holds. */
typedef struct rootmesh_plugin_table {
    size_t size;  /* sizeof(rootmesh_plugin_table) */
    uint32_t abi; /* ROOTMESH_PLUGIN_ABI */
    uint32_t algorithm_count;
    const rootmesh_plugin_algorithm *const *algorithms;
    const char *refusal; /* Null, or why the plugin cannot be used. */
} rootmesh_plugin_table;

/* The one symbol that a plugin exports. It is called at each load, and `host` lasts as long as the process. */
#if defined(_WIN32) || defined(__CYGWIN__)
__declspec(dllexport)
#elif defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const rootmesh_plugin_table *rootmesh_plugin_v1(const rootmesh_plugin_host *host);

/* `table`, or a refusal if one of its algorithms declares what `host` has no entries for. */
static inline const rootmesh_plugin_table *rootmesh_plugin_offer(const rootmesh_plugin_host *host,
                                                                 const rootmesh_plugin_table *table) {
    static const rootmesh_plugin_table refusal = {
        sizeof refusal, ROOTMESH_PLUGIN_ABI, 0, NULL,
        "it needs timers, chance, terms or knowledge of the network, which this host is too old to give; "
        "upgrade the host"};
    if (host->size > offsetof(rootmesh_plugin_host, diameter)) return table;
    for (uint32_t i = 0; i < table->algorithm_count; i++) {
        const rootmesh_plugin_algorithm *algorithm = table->algorithms[i];
        if (algorithm && algorithm->declares >= (uint32_t)ROOTMESH_PLUGIN_TIMERS) return &refusal;
    }
    return table;
}

/* Defines that symbol, from the addresses of one or more algorithms. No semicolon follows it. */
#define ROOTMESH_PLUGIN_EXPORT(...)                                                                                    \
    const rootmesh_plugin_table *rootmesh_plugin_v1(const rootmesh_plugin_host *rootmesh_host_) {                      \
        static const rootmesh_plugin_algorithm *const rootmesh_all_[] = {__VA_ARGS__};                                 \
        static const rootmesh_plugin_table rootmesh_table_ = {sizeof rootmesh_table_, ROOTMESH_PLUGIN_ABI,             \
                                                              sizeof rootmesh_all_ / sizeof *rootmesh_all_,            \
                                                              rootmesh_all_, NULL};                                    \
        return rootmesh_plugin_offer(rootmesh_host_, &rootmesh_table_);                                                \
    }

#ifdef __cplusplus
}
#endif

#endif
