/* A host that links its own SQLite beside ours. Each must get its own copy. */
#undef NDEBUG
#include <assert.h>
#include <rootmesh.h>
#include <sqlite3.h>
#include <string.h>

static rootmesh_status nothing(rootmesh_job *job, void *unused) {
    (void)job, (void)unused;
    return ROOTMESH_OK;
}

int main(void) {
    assert(strcmp(sqlite3_sourceid(), SQLITE_SOURCE_ID) == 0);
    rootmesh_config *config = rootmesh_config_new();
    rootmesh_mesh *mesh;
    rootmesh_ticket *ticket;
    assert(rootmesh_config_set_store(config, "beside.db") == ROOTMESH_OK);
    assert(rootmesh_config_add_handler(config, "nothing", nothing, NULL, NULL) == ROOTMESH_OK);
    assert(rootmesh_mesh_start(config, &mesh) == ROOTMESH_OK);
    assert(rootmesh_mesh_submit(mesh, "nothing", "", 0, &ticket) == ROOTMESH_OK);
    assert(rootmesh_ticket_wait(ticket, ROOTMESH_FOREVER, NULL, NULL) == ROOTMESH_OK);

    /* This is refused once a copy of SQLite is in use. */
    assert(sqlite3_config(SQLITE_CONFIG_SERIALIZED) == SQLITE_OK);
    sqlite3 *own;
    assert(sqlite3_open("own.db", &own) == SQLITE_OK);
    assert(sqlite3_exec(own, "CREATE TABLE IF NOT EXISTS notes (text)", NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(own);
    rootmesh_ticket_free(ticket);
    rootmesh_mesh_free(mesh);
    rootmesh_config_free(config);
    return 0;
}
