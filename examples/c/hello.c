/* A first job, which survives the loss of a node. */
#include <ctype.h>
#include <rootmesh.h>
#include <stdio.h>

static rootmesh_status upper(rootmesh_job *job, void *user_data) {
    (void)user_data;
    size_t length;
    const uint8_t *payload = rootmesh_job_payload(job, &length);
    uint8_t *result;
    if (rootmesh_job_extend(job, length, &result)) return rootmesh_job_fail(job, rootmesh_last_error());
    for (size_t i = 0; i < length; i++) result[i] = (uint8_t)toupper(payload[i]);
    return ROOTMESH_OK;
}

int main(void) {
    rootmesh_config *config = rootmesh_config_new();
    rootmesh_mesh *mesh = NULL;
    rootmesh_ticket *ticket = NULL;
    const uint8_t *result;
    size_t length;
    int failed = rootmesh_config_set_workers(config, 4) ||
                 rootmesh_config_add_handler(config, "upper", upper, NULL, NULL) ||
                 rootmesh_mesh_start(config, &mesh) ||
                 rootmesh_mesh_submit(mesh, "upper", "mesh", 4, &ticket) ||
                 rootmesh_mesh_kill(mesh, 3) || /* The job survives the loss of a node. */
                 rootmesh_ticket_wait(ticket, ROOTMESH_FOREVER, &result, &length);
    if (failed) fprintf(stderr, "%s\n", rootmesh_last_error());
    else printf("%.*s\n", (int)length, (const char *)result);
    rootmesh_ticket_free(ticket);
    rootmesh_mesh_free(mesh);
    rootmesh_config_free(config);
    return failed;
}
