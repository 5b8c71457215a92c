/* Worker state, commands and worker processes. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "support.h"

typedef struct {
    pthread_t thread;
    char jobs;
} tally;

static atomic_int builds, destroyed;

static rootmesh_status build_tally(rootmesh_job *job, void *unused, void **state) {
    (void)unused;
    if (builds++ == 0) return rootmesh_job_fail(job, "cold start");
    tally *made = *state = malloc(sizeof *made);
    *made = (tally){pthread_self(), '0'};
    return ROOTMESH_OK;
}

static void destroy_tally(void *state) {
    CHECK(pthread_equal(((tally *)state)->thread, pthread_self()));
    destroyed++;
    free(state);
}

static rootmesh_status keep_tally(rootmesh_job *job, void *unused) {
    (void)unused;
    tally *mine = rootmesh_job_state(job);
    CHECK(pthread_equal(mine->thread, pthread_self()));
    CHECK(rootmesh_job_node(job) > 0);
    if (++mine->jobs == '3') return rootmesh_job_crash(job, NULL);
    return rootmesh_job_write(job, &mine->jobs, 1);
}

TEST(state_stays_on_its_thread_and_is_rebuilt_after_a_crash) {
    rootmesh_config *config = basic_config(1);
    rootmesh_handler *handler;
    OK(rootmesh_handler_function(keep_tally, NULL, NULL, &handler));
    OK(rootmesh_handler_set_state(handler, build_tally, destroy_tally));
    REFUSED(rootmesh_handler_set_env(handler, "A", "b"), ROOTMESH_INVALID, "not for a function");
    attach(config, "tally", handler);
    rootmesh_mesh *mesh = start(config);
    CHECK(ends_as(submit(mesh, "tally", "", NULL), ROOTMESH_FAILED, "cold start"));
    CHECK(yields(submit(mesh, "tally", "", NULL), "1"));
    CHECK(yields(submit(mesh, "tally", "", NULL), "2"));
    CHECK(yields(submit(mesh, "tally", "", NULL), "1"));
    rootmesh_mesh_free(mesh);
    CHECK(builds == 3);
    CHECK(destroyed == 2);
}

TEST(a_command_gets_its_settings_and_reports_its_exit) {
    rootmesh_config *config = basic_config(1);
    rootmesh_handler *handler;
    OK(rootmesh_handler_command((const char *[]){"no-such-program", NULL}, &handler));
    REFUSED(rootmesh_config_attach_handler(config, "x", handler), ROOTMESH_NOT_FOUND, "no-such-program");
    rootmesh_handler_free(handler);
    REFUSED(rootmesh_handler_command((const char *[]){NULL}, &handler), ROOTMESH_INVALID, "argv[0]");

    OK(rootmesh_handler_command((const char *[]){"sh", "-s", NULL}, &handler));
    OK(rootmesh_handler_set_env(handler, "WORD", "mesh"));
    OK(rootmesh_handler_set_directory(handler, "/"));
    OK(rootmesh_handler_set_max_running(handler, 1));
    attach(config, "sh", handler);
    rootmesh_mesh *mesh = start(config);
    CHECK(yields(submit(mesh, "sh", "echo $WORD $(pwd)", NULL), "mesh /\n"));
    rootmesh_ticket *ticket = submit(mesh, "sh", "printf 'a\\000b' >&2; exit 3", NULL);
    char *json;
    CHECK(rootmesh_ticket_done_within(ticket, PATIENCE));
    OK(rootmesh_ticket_json(ticket, &json));
    CHECK(mentions(json, "\"exit_code\":3"));
    CHECK(ends_as(ticket, ROOTMESH_FAILED, "a\\0b"));
    signal(SIGCHLD, SIG_IGN);
    CHECK(ends_as(submit(mesh, "sh", "", NULL), ROOTMESH_FAILED, "must not ignore SIGCHLD"));
    signal(SIGCHLD, SIG_DFL);
    rootmesh_mesh_free(mesh);
}

TEST(a_child_that_reads_nothing_raises_no_sigpipe_in_the_host) {
    enum { BYTES = 4 << 20 };
    const char *const deaf[] = {"sh", "-c", "exec <&-; sleep 0.05", NULL};
    rootmesh_config *config = basic_config(1);
    rootmesh_handler *handler;
    OK(rootmesh_handler_command(deaf, &handler));
    attach(config, "command", handler);
    OK(rootmesh_handler_process(deaf, &handler));
    attach(config, "process", handler);
    rootmesh_mesh *mesh = start(config);
    rootmesh_ticket *ticket;
    void *payload = calloc(BYTES, 1);
    OK(rootmesh_mesh_submit(mesh, "command", payload, BYTES, &ticket));
    CHECK(yields(ticket, ""));
    OK(rootmesh_mesh_submit_owned(mesh, "process", payload, BYTES, payload, free, NULL, &ticket));
    CHECK(ends_as(ticket, ROOTMESH_CRASHED, "exited"));
    rootmesh_mesh_free(mesh);
}

TEST(a_worker_process_stays_warm_and_is_replaced_when_it_dies_or_retires) {
    REFUSED(rootmesh_worker_main(echo, NULL), ROOTMESH_INVALID, "ROOTMESH_WORKER");
    rootmesh_config *config = basic_config(1);
    rootmesh_options *once = rootmesh_options_new();
    rootmesh_handler *handler;
    OK(rootmesh_options_set_attempts(once, 1));
    OK(rootmesh_handler_process((const char *[]){self, "worker", NULL}, &handler));
    OK(rootmesh_handler_set_options(handler, once));
    OK(rootmesh_handler_set_retire_after(handler, 3));
    attach(config, "worker", handler);
    rootmesh_mesh *mesh = start(config);
    CHECK(yields(submit(mesh, "worker", ".", NULL), "1"));
    CHECK(ends_as(submit(mesh, "worker", "?", NULL), ROOTMESH_FAILED, "no questions"));
    CHECK(yields(submit(mesh, "worker", ".", NULL), "3"));
    CHECK(yields(submit(mesh, "worker", ".", NULL), "1"));
    CHECK(ends_as(submit(mesh, "worker", "!", NULL), ROOTMESH_CRASHED, "attempt 1"));
    CHECK(strstr(rootmesh_last_error(), "a stray line"));
    CHECK(yields(submit(mesh, "worker", ".", NULL), "1"));
    CHECK(ends_as(submit(mesh, "worker", "~", NULL), ROOTMESH_FAILED, "busy"));
    CHECK(yields(submit(mesh, "worker", ".", NULL), "3"));
    rootmesh_options_free(once);
    rootmesh_mesh_free(mesh);
}

TEST(a_programs_settings_reach_its_children) {
    rootmesh_config *config = basic_config(2);
    rootmesh_options *options = rootmesh_options_new();
    rootmesh_handler *handler;
    OK(rootmesh_options_set_timeout(options, 3600000));
    OK(rootmesh_options_set_retry_on_error(options, true));
    OK(rootmesh_handler_process((const char *[]){self, "worker", NULL}, &handler));
    OK(rootmesh_handler_set_options(handler, options));
    OK(rootmesh_handler_set_processes(handler, 1));
    OK(rootmesh_handler_set_extended_frames(handler, true));
    attach(config, "worker", handler);
    OK(rootmesh_handler_process((const char *[]){"sleep", "1000", NULL}, &handler));
    OK(rootmesh_handler_set_start_timeout(handler, 10));
    attach(config, "slow", handler);
    const char *spin = "while [ $(ulimit -d) = 65536 ]; do :; done";
    OK(rootmesh_handler_command((const char *[]){"sh", "-c", spin, NULL}, &handler));
    OK(rootmesh_handler_set_max_memory(handler, 64 << 20));
    OK(rootmesh_handler_set_max_cpu_time(handler, 10));
    attach(config, "spin", handler);
    rootmesh_mesh *mesh = start(config);
    CHECK(ends_as(submit(mesh, "worker", "#", NULL), ROOTMESH_FAILED, "is due"));
    /* It counts its requests, so that one was not tried again. */
    CHECK(yields(submit(mesh, "worker", ".", NULL), "2"));
    CHECK(ends_as(submit(mesh, "slow", "", NULL), ROOTMESH_CRASHED, "start_timeout"));
    CHECK(ends_as(submit(mesh, "spin", "", NULL), ROOTMESH_CRASHED, "max_cpu_time"));
    rootmesh_options_free(options);
    rootmesh_mesh_free(mesh);
}

TEST(a_childs_pipes_do_not_take_the_place_of_the_hosts_closed_streams) {
    rootmesh_config *config = basic_config(1);
    rootmesh_handler *handler;
    OK(rootmesh_handler_process((const char *[]){self, "worker", NULL}, &handler));
    attach(config, "worker", handler);
    int input = dup(STDIN_FILENO), output = dup(STDOUT_FILENO);
    close(STDIN_FILENO), close(STDOUT_FILENO);
    rootmesh_mesh *mesh = start(config);
    CHECK(yields(submit(mesh, "worker", ".", NULL), "1"));
    CHECK(dup(input) == STDIN_FILENO);
    CHECK(dup(output) == STDOUT_FILENO);
    close(input), close(output);
    rootmesh_mesh_free(mesh);
}
