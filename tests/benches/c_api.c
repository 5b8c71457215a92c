/* Prints the nanoseconds per empty job, with every result collected: `c_api handler|function|glib WORKERS`. */
#undef NDEBUG
#include <assert.h>
#include <glib.h>
#include <rootmesh.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { JOBS = 200000, IN_FLIGHT = 1024 };

static rootmesh_status empty_job(rootmesh_job *job, void *unused) {
    (void)job, (void)unused;
    return ROOTMESH_OK;
}

static gint64 on_a_mesh(int workers, bool named) {
    static rootmesh_ticket *tickets[IN_FLIGHT];
    rootmesh_config *config = rootmesh_config_new();
    rootmesh_mesh *mesh;
    assert(rootmesh_config_set_workers(config, (size_t)workers) == ROOTMESH_OK);
    assert(rootmesh_config_add_handler(config, "empty", empty_job, NULL, NULL) == ROOTMESH_OK);
    assert(rootmesh_mesh_start(config, &mesh) == ROOTMESH_OK);
    gint64 start = g_get_monotonic_time();
    for (int i = 0; i < JOBS + IN_FLIGHT; i++) {
        rootmesh_ticket **ticket = &tickets[i % IN_FLIGHT];
        if (i >= IN_FLIGHT) {
            assert(rootmesh_ticket_wait(*ticket, ROOTMESH_FOREVER, NULL, NULL) == ROOTMESH_OK);
            rootmesh_ticket_free(*ticket);
        }
        if (i < JOBS) {
            assert((named ? rootmesh_mesh_submit(mesh, "empty", NULL, 0, ticket)
                          : rootmesh_mesh_submit_fn(mesh, empty_job, NULL, NULL, NULL, ticket)) == ROOTMESH_OK);
        }
    }
    gint64 elapsed = g_get_monotonic_time() - start;
    rootmesh_mesh_free(mesh);
    rootmesh_config_free(config);
    return elapsed;
}

static void empty_task(gpointer task, gpointer results) { g_async_queue_push(results, task); }

/* The pool has its threads from the start, and its results come back on one shared queue. */
static gint64 on_glib(int workers) {
    GAsyncQueue *results = g_async_queue_new();
    GThreadPool *pool = g_thread_pool_new(empty_task, results, workers, TRUE, NULL);
    gint64 start = g_get_monotonic_time();
    for (int i = 0; i < JOBS + IN_FLIGHT; i++) {
        if (i >= IN_FLIGHT) g_async_queue_pop(results);
        if (i < JOBS) assert(g_thread_pool_push(pool, GINT_TO_POINTER(i + 1), NULL));
    }
    gint64 elapsed = g_get_monotonic_time() - start;
    g_thread_pool_free(pool, FALSE, TRUE);
    g_async_queue_unref(results);
    return elapsed;
}

int main(int argc, char **argv) {
    assert(argc == 3);
    int workers = atoi(argv[2]);
    gint64 microseconds = !strcmp(argv[1], "glib") ? on_glib(workers) : on_a_mesh(workers, !strcmp(argv[1], "handler"));
    printf("%f", (double)microseconds * 1000 / JOBS);
    return 0;
}
