/* A plugin that elects the id 1 on a ring, with only the required entries. Macros plant a mistake:
 * LOAD runs in the entry symbol, CREATE in `create` and START in `start`. ENTRY renames the symbol. */
#include <rootmesh_plugin.h>
#include <stdlib.h>

#ifndef LOAD
#define LOAD
#endif
#ifndef CREATE
#define CREATE
#endif
#ifndef START
#define START
#endif
#ifndef ENTRY
#define ENTRY rootmesh_plugin_v1
#endif

static const char *const kinds[] = {"hello"};
static const char zeros[5000];

static void *create(rootmesh_plugin_node *node) {
    (void)node;
    CREATE;
    return malloc(1);
}

static void start(void *state, rootmesh_plugin_node *node) {
    (void)state, (void)zeros;
    START;
    node->host->send(node, ROOTMESH_PLUGIN_NEXT, 0, NULL, 0);
}

static void receive(void *state, rootmesh_plugin_node *node, uint32_t from, uint32_t kind, const void *message,
                    size_t length) {
    (void)state, (void)from, (void)kind, (void)message, (void)length;
    node->host->decide(node, 1);
}

/* For a LOAD that declares timers. */
static void timeout(void *state, rootmesh_plugin_node *node, uint32_t timer) { (void)state, (void)node, (void)timer; }

/* Room for a table from a later header. */
static struct {
    rootmesh_plugin_algorithm algorithm;
    void *later[4];
} padded;

__attribute__((visibility("default"))) const rootmesh_plugin_table *ENTRY(const rootmesh_plugin_host *host) {
    static const rootmesh_plugin_algorithm *all[] = {&padded.algorithm, &padded.algorithm};
    static rootmesh_plugin_table table = {sizeof table, ROOTMESH_PLUGIN_ABI, 1, all, NULL};
    rootmesh_plugin_algorithm *algorithm = &padded.algorithm;
    *algorithm = (rootmesh_plugin_algorithm){
        .size = sizeof *algorithm,
        .name = "faulty",
        .needs = ROOTMESH_PLUGIN_NEEDS_RING,
        .kind_count = 1,
        .kinds = kinds,
        .create = create,
        .destroy = free,
        .start = start,
        .receive = receive,
    };
    (void)host, (void)timeout;
    LOAD;
    return &table;
}
