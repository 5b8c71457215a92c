/* A step that follows a job, and a group that counts both. */
#include <rootmesh.h>
#include <stdio.h>

static rootmesh_status length(rootmesh_job *job, void *user_data) {
    (void)user_data;
    size_t bytes;
    char digits[24];
    rootmesh_job_payload(job, &bytes);
    return rootmesh_job_write(job, digits, (size_t)sprintf(digits, "%zu", bytes));
}

int main(void) {
    rootmesh_config *config = rootmesh_config_new();
    rootmesh_options *member = rootmesh_options_new();
    rootmesh_mesh *mesh = NULL;
    rootmesh_group *group = NULL;
    rootmesh_ticket *first = NULL;
    uint64_t succeeded = 0;
    int failed = rootmesh_config_add_handler(config, "length", length, NULL, NULL) ||
                 rootmesh_mesh_start(config, &mesh) ||
                 rootmesh_mesh_group(mesh, &group) ||
                 rootmesh_options_set_group(member, group) ||
                 rootmesh_mesh_submit_with(mesh, "length", "root and leaf", 13, member, &first) ||
                 rootmesh_mesh_submit_after(mesh, "length", first, member, NULL) || /* Its payload is "13". */
                 rootmesh_group_wait(group, ROOTMESH_FOREVER) ||
                 rootmesh_group_counts(group, NULL, &succeeded, NULL, NULL);
    if (failed) fprintf(stderr, "%s\n", rootmesh_last_error());
    rootmesh_ticket_free(first);
    rootmesh_group_free(group);
    rootmesh_mesh_free(mesh);
    rootmesh_options_free(member);
    rootmesh_config_free(config);
    return failed || succeeded != 2;
}
