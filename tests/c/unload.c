/* Loads the library, runs a job, frees the mesh and unloads, over and over: `unload LIBRARY`. */
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <rootmesh.h>

#define CALL(name) ((__typeof__(&name))dlsym(library, #name))

static rootmesh_status nothing(rootmesh_job *job, void *unused) {
    (void)job, (void)unused;
    return ROOTMESH_OK;
}

static void *one_round(void *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    assert(library);
    rootmesh_mesh *mesh;
    rootmesh_ticket *ticket;
    assert(CALL(rootmesh_mesh_start)(NULL, &mesh) == ROOTMESH_OK);
    assert(CALL(rootmesh_mesh_submit_fn)(mesh, nothing, NULL, NULL, NULL, &ticket) == ROOTMESH_OK);
    assert(CALL(rootmesh_ticket_wait)(ticket, ROOTMESH_FOREVER, NULL, NULL) == ROOTMESH_OK);
    /* This leaves a message in the thread's storage, whose destructor is in the library. */
    assert(CALL(rootmesh_mesh_kill)(mesh, 0) == ROOTMESH_NOT_FOUND);
    CALL(rootmesh_ticket_free)(ticket);
    CALL(rootmesh_mesh_free)(mesh);
    assert(dlclose(library) == 0);
    return NULL;
}

int main(int argc, char **argv) {
    assert(argc == 2);
    for (int round = 0; round < 10; round++) {
        pthread_t thread;
        assert(pthread_create(&thread, NULL, one_round, argv[1]) == 0);
        assert(pthread_join(thread, NULL) == 0);
        one_round(argv[1]);
    }
    return 0;
}
