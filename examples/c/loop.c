/* An event loop that polls one descriptor for all its jobs. */
#ifdef _WIN32
#include <winsock2.h> /* Link ws2_32 too. */
#define poll WSAPoll
#else
#include <poll.h>
#endif
#include <rootmesh.h>
#include <stdio.h>

enum { JOBS = 8 };

static rootmesh_status work(rootmesh_job *job, void *user_data) {
    (void)user_data;
    return rootmesh_job_write(job, "done", 4);
}

int main(void) {
    rootmesh_mesh *mesh;
    rootmesh_queue *queue;
    rootmesh_ticket *tickets[JOBS];
    if (rootmesh_mesh_start(NULL, &mesh) || rootmesh_queue_new(&queue)) return 1;
    for (uint64_t i = 0; i < JOBS; i++) {
        if (rootmesh_mesh_submit_fn(mesh, work, NULL, NULL, NULL, &tickets[i])) return 1;
        if (rootmesh_queue_watch(queue, tickets[i], i)) return 1;
    }
    struct pollfd finished = {rootmesh_queue_fd(queue), POLLIN, 0};
    for (int left = JOBS; left > 0;) {
        poll(&finished, 1, -1);
        for (uint64_t i; rootmesh_queue_next(queue, &i) == ROOTMESH_OK; left--) {
            printf("job %d: %s\n", (int)i, rootmesh_status_name(rootmesh_ticket_wait(tickets[i], 0, NULL, NULL)));
            rootmesh_ticket_free(tickets[i]);
        }
    }
    rootmesh_queue_free(queue);
    rootmesh_mesh_free(mesh);
    return 0;
}
