/* A job that waits in a SQLite file until a mesh has its handler. */
#include <rootmesh.h>
#include <stdio.h>

static rootmesh_status send_mail(rootmesh_job *job, void *user_data) {
    (void)user_data;
    return rootmesh_job_write(job, "sent", 4);
}

int main(void) {
    rootmesh_config *config = rootmesh_config_new();
    rootmesh_mesh *first = NULL, *second = NULL;
    rootmesh_ticket *before = NULL, *after = NULL;
    int failed = rootmesh_config_set_store(config, "jobs.db") ||
                 rootmesh_mesh_start(config, &first) || /* It has no handler, so the job waits. */
                 rootmesh_mesh_submit(first, "mail", "hello", 5, &before) ||
                 rootmesh_mesh_shutdown(first, 0, NULL, NULL) ||
                 rootmesh_config_add_handler(config, "mail", send_mail, NULL, NULL) ||
                 rootmesh_mesh_start(config, &second) ||
                 rootmesh_mesh_collect(second, rootmesh_ticket_id(before), &after) ||
                 rootmesh_ticket_wait(after, ROOTMESH_FOREVER, NULL, NULL);
    if (failed) fprintf(stderr, "%s\n", rootmesh_last_error());
    rootmesh_ticket_free(before);
    rootmesh_ticket_free(after);
    rootmesh_mesh_free(first);
    rootmesh_mesh_free(second);
    rootmesh_config_free(config);
    return failed;
}
