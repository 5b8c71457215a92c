/* Kept jobs, in memory and in a file. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static rootmesh_config *stored_config(const char *path) {
    rootmesh_config *config = basic_config(1);
    OK(rootmesh_config_set(config, "shutdown_timeout", 0));
    OK(rootmesh_config_set_store(config, path));
    return config;
}

static rootmesh_ticket *collect(rootmesh_mesh *mesh, uint64_t id) {
    rootmesh_ticket *ticket;
    OK(rootmesh_mesh_collect(mesh, id, &ticket));
    return ticket;
}

static rootmesh_status fail_unless_mended(rootmesh_job *job, void *mended) {
    return *(atomic_bool *)mended ? echo(job, NULL) : rootmesh_job_fail(job, "broken");
}

static void list_find_retry_and_cancel(const char *path) {
    atomic_bool mended = false;
    rootmesh_config *config = stored_config(path);
    OK(rootmesh_config_add_handler(config, "flaky", fail_unless_mended, &mended, NULL));
    rootmesh_mesh *mesh = start(config);
    CHECK(ends_as(submit(mesh, "flaky", "old", NULL), ROOTMESH_FAILED, "broken"));
    CHECK(ends_as(submit(mesh, "flaky", "new", NULL), ROOTMESH_FAILED, "broken"));

    rootmesh_page *first, *second;
    OK(rootmesh_mesh_jobs(mesh, ROOTMESH_STATE_FAILED, "flaky", 1, NULL, &first));
    OK(rootmesh_mesh_jobs(mesh, ROOTMESH_STATE_ANY, NULL, 0, rootmesh_page_next(first), &second));
    CHECK(rootmesh_page_job(first, 1) == NULL);
    CHECK(rootmesh_page_next(second) == NULL);
    uint64_t old = rootmesh_page_job(second, 0)->id, again;
    rootmesh_page_free(first);
    rootmesh_page_free(second);
    REFUSED(rootmesh_mesh_jobs(mesh, 9, NULL, 0, NULL, &first), ROOTMESH_INVALID, "ROOTMESH_STATE_");

    rootmesh_stored_job *job;
    OK(rootmesh_mesh_find(mesh, old, &job));
    CHECK(job->payload_length == 3);
    CHECK(memcmp(job->payload, "old", 3) == 0);
    CHECK(job->state == ROOTMESH_STATE_FAILED);
    CHECK(job->status == ROOTMESH_FAILED);
    CHECK(job->attempts == 1);
    CHECK(job->ended > 0);
    CHECK(strcmp(job->handler, "flaky") == 0);
    CHECK(strcmp(job->error, "broken") == 0);
    CHECK(strstr(job->errors, "\"attempt\":1"));
    rootmesh_stored_job_free(job);
    REFUSED(rootmesh_mesh_find(mesh, 999, &job), ROOTMESH_NOT_FOUND, "999");

    mended = true;
    OK(rootmesh_mesh_retry(mesh, old, &again));
    CHECK(yields(collect(mesh, again), "old"));
    CHECK(ends_as(collect(mesh, old), ROOTMESH_FAILED, "broken"));

    bool cancelled;
    rootmesh_ticket *held = submit(mesh, "hold", "", NULL);
    sem_wait(&holding);
    CHECK(rootmesh_mesh_retry(mesh, rootmesh_ticket_id(held), NULL) == ROOTMESH_INVALID);
    OK(rootmesh_mesh_cancel(mesh, rootmesh_ticket_id(held), &cancelled));
    CHECK(cancelled);
    CHECK(ends_as(held, ROOTMESH_CANCELLED, ""));
    OK(rootmesh_mesh_cancel(mesh, old, &cancelled));
    CHECK(!cancelled);
    rootmesh_mesh_free(mesh);
}

TEST(jobs_are_listed_found_retried_and_cancelled_with_and_without_a_file) {
    list_find_retry_and_cancel(NULL);
    list_find_retry_and_cancel("listed.db");
}

TEST(a_stop_keeps_a_job_for_the_next_life) {
    rootmesh_mesh *first = start(stored_config("stopped.db"));
    rootmesh_ticket *ticket = submit(first, "later", "kept", NULL);
    uint64_t id = rootmesh_ticket_id(ticket);
    rootmesh_mesh_free(first);
    CHECK(ends_as(ticket, ROOTMESH_KEPT, ""));

    rootmesh_config *config = stored_config("stopped.db");
    OK(rootmesh_config_set_store_option(config, "durability", ROOTMESH_DURABILITY_PROCESS_CRASH));
    OK(rootmesh_config_add_handler(config, "later", echo, NULL, NULL));
    rootmesh_mesh *second = start(config);
    CHECK(yields(collect(second, id), "kept"));
    rootmesh_mesh_free(second);
}

TEST(a_store_that_cannot_be_used_is_refused_with_its_cause) {
    FILE *notes = fopen("notes.txt", "w");
    CHECK(fputs("milk", notes) >= 0);
    CHECK(fclose(notes) == 0);
    rootmesh_config *config = stored_config("notes.txt");
    rootmesh_mesh *mesh;
    REFUSED(rootmesh_mesh_start(config, &mesh), ROOTMESH_STORE, "not a Rootmesh store");
    REFUSED(rootmesh_config_set_store_option(config, "durability", 7), ROOTMESH_INVALID, "ROOTMESH_DURABILITY_");
    REFUSED(rootmesh_config_set_store_option(config, "sync", 1), ROOTMESH_INVALID, "keep_results");
    rootmesh_config_free(config);
}

/* A host with a running job forks a child, which frees the mesh and stays. Then the host is killed. */
static _Noreturn void fork_and_die(int report, int stay) {
    rootmesh_config *config = stored_config("forked.db");
    rootmesh_mesh *mesh, *another;
    OK(rootmesh_mesh_start(config, &mesh));
    uint64_t ids[2] = {rootmesh_ticket_id(submit(mesh, "hold", "before", NULL))};
    sem_wait(&holding);
    int freed[2];
    char byte = 0;
    CHECK(pipe(freed) == 0);
    if (fork() == 0) {
        rootmesh_stored_job *job;
        CHECK(rootmesh_mesh_submit(mesh, "echo", "", 0, NULL) == ROOTMESH_FORKED);
        CHECK(rootmesh_mesh_find(mesh, ids[0], &job) == ROOTMESH_FORKED);
        rootmesh_mesh_free(mesh);
        REFUSED(rootmesh_mesh_start(config, &another), ROOTMESH_STORE, "forked");
        CHECK(write(freed[1], &byte, 1) == 1);
        close(report);
        _exit((int)read(stay, &byte, 1));
    }
    close(freed[1]);
    CHECK(read(freed[0], &byte, 1) == 1);
    CHECK(access("forked.db-wal", F_OK) == 0);
    ids[1] = rootmesh_ticket_id(submit(mesh, "hold", "after", NULL));
    CHECK(write(report, ids, sizeof ids) == sizeof ids);
    raise(SIGKILL);
    abort();
}

TEST(a_forked_child_neither_uses_nor_closes_the_file_nor_hides_its_parents_death) {
    int report[2], stay[2];
    CHECK(pipe(report) == 0);
    CHECK(pipe(stay) == 0);
    pid_t host = fork();
    if (host == 0) close(stay[1]), fork_and_die(report[1], stay[0]);
    close(report[1]);
    uint64_t ids[2];
    CHECK(read(report[0], ids, sizeof ids) == sizeof ids);
    CHECK(waitpid(host, NULL, 0) == host);

    rootmesh_config *config = rootmesh_config_new();
    OK(rootmesh_config_set_store(config, "forked.db"));
    OK(rootmesh_config_add_handler(config, "hold", echo, NULL, NULL));
    rootmesh_mesh *mesh = start(config);
    CHECK(yields(collect(mesh, ids[0]), "before"));
    CHECK(yields(collect(mesh, ids[1]), "after"));
    rootmesh_mesh_free(mesh);
    close(report[0]), close(stay[0]), close(stay[1]);
}
