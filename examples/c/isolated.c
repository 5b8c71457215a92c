/* A handler that may crash, in a worker process. This program is both host and worker. */
#include <rootmesh.h>
#include <stdio.h>
#include <stdlib.h>

static rootmesh_status decode(rootmesh_job *job, void *user_data) {
    (void)user_data;
    size_t length;
    const uint8_t *payload = rootmesh_job_payload(job, &length);
    if (length == 0) abort();
    return rootmesh_job_write(job, payload, length);
}

int main(int argc, char **argv) {
    if (argc > 1) return rootmesh_worker_main(decode, NULL);

    const char *const child[] = {argv[0], "--worker", NULL};
    rootmesh_config *config = rootmesh_config_new();
    rootmesh_handler *handler = NULL;
    rootmesh_mesh *mesh = NULL;
    rootmesh_ticket *bad = NULL, *good = NULL;
    int failed = rootmesh_handler_process(child, &handler) ||
                 rootmesh_config_attach_handler(config, "decode", handler) ||
                 rootmesh_mesh_start(config, &mesh) ||
                 rootmesh_mesh_submit(mesh, "decode", "", 0, &bad) ||
                 rootmesh_mesh_submit(mesh, "decode", "image", 5, &good) ||
                 rootmesh_ticket_wait(good, ROOTMESH_FOREVER, NULL, NULL) ||
                 rootmesh_ticket_wait(bad, ROOTMESH_FOREVER, NULL, NULL) != ROOTMESH_CRASHED;
    puts(rootmesh_last_error()); /* Names the signal. */
    rootmesh_ticket_free(bad);
    rootmesh_ticket_free(good);
    rootmesh_mesh_free(mesh);
    rootmesh_handler_free(handler);
    rootmesh_config_free(config);
    return failed;
}
