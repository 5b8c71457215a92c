/* Callbacks, queues, and who outlives whom. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

typedef struct {
    atomic_int destroyed; /* First, so that `count` is this struct's destructor. */
    atomic_int heard, status;
} listener;

static void hear(const rootmesh_ticket *ticket, void *data) {
    listener *me = data;
    me->status = rootmesh_ticket_wait(ticket, 0, NULL, NULL);
    me->heard++;
}

static void *await_cancellation(void *ticket) {
    CHECK(rootmesh_ticket_wait(ticket, ROOTMESH_FOREVER, NULL, NULL) == ROOTMESH_CANCELLED);
    return NULL;
}

TEST(a_callback_and_waiting_threads_all_get_the_one_outcome) {
    rootmesh_mesh *mesh = start(basic_config(1));
    rootmesh_ticket *ticket = submit(mesh, "hold", "", NULL);
    listener first = {0}, second = {0};
    pthread_t waiters[3];
    OK(rootmesh_ticket_on_done(ticket, hear, &first, count));
    for (int i = 0; i < 3; i++) pthread_create(&waiters[i], NULL, await_cancellation, ticket);
    REFUSED(rootmesh_ticket_on_done(ticket, hear, &second, count), ROOTMESH_INVALID, "only one");
    sem_wait(&holding);
    CHECK(rootmesh_ticket_cancel(ticket));
    for (int i = 0; i < 3; i++) pthread_join(waiters[i], NULL);
    CHECK(first.heard == 1);
    CHECK(first.status == ROOTMESH_CANCELLED);
    CHECK(first.destroyed == 1);
    CHECK(second.heard == 0);
    CHECK(second.destroyed == 1);
    rootmesh_ticket_free(ticket);
    rootmesh_mesh_free(mesh);
}

TEST(every_destructor_runs_once_while_nodes_crash) {
    enum { JOBS = 2000 };
    atomic_int handlers = 0, payloads = 0, functions = 0;
    listener all = {0};
    rootmesh_config *config = basic_config(4);
    OK(rootmesh_config_add_handler(config, "counted", echo, &handlers, count));
    rootmesh_mesh *mesh, *twin;
    OK(rootmesh_mesh_start(config, &twin));
    mesh = start(config);
    for (int i = 0; i < JOBS; i++) {
        rootmesh_ticket *ticket;
        OK(rootmesh_mesh_submit_fn(mesh, echo, &functions, count, NULL, NULL));
        OK(rootmesh_mesh_submit_owned(mesh, "counted", "x", 1, &payloads, count, NULL, &ticket));
        OK(rootmesh_ticket_on_done(ticket, hear, &all, count));
        if (i % 7 == 0) rootmesh_ticket_cancel(ticket);
        if (i % 100 == 0) rootmesh_mesh_crash(mesh, (uint64_t)(1 + i / 100 % 4));
        rootmesh_ticket_free(ticket);
    }
    CHECK(counter(mesh, "crashes") > 0);
    rootmesh_mesh_free(mesh);
    CHECK(payloads == JOBS);
    CHECK(functions == JOBS);
    CHECK(all.heard == JOBS);
    CHECK(all.destroyed == JOBS);
    CHECK(handlers == 0);
    rootmesh_mesh_free(twin);
    CHECK(handlers == 1);
}

TEST(a_refused_call_still_runs_its_destructor) {
    atomic_int runs = 0;
    CHECK(rootmesh_config_add_handler(NULL, "h", echo, &runs, count) == ROOTMESH_INVALID);
    CHECK(rootmesh_config_add_leader_task(NULL, NULL, &runs, count) == ROOTMESH_INVALID);
    CHECK(rootmesh_config_on_failure(NULL, NULL, &runs, count) == ROOTMESH_INVALID);
    CHECK(rootmesh_handler_function(echo, &runs, count, NULL) == ROOTMESH_INVALID);
    CHECK(rootmesh_job_hand_over(NULL, "", 0, &runs, count) == ROOTMESH_INVALID);
    CHECK(rootmesh_mesh_submit_fn(NULL, echo, &runs, count, NULL, NULL) == ROOTMESH_INVALID);
    CHECK(rootmesh_mesh_submit_owned(NULL, "h", "", 0, &runs, count, NULL, NULL) == ROOTMESH_INVALID);
    CHECK(rootmesh_ticket_on_done(NULL, hear, &runs, count) == ROOTMESH_INVALID);
    CHECK(runs == 8);
}

TEST(a_ticket_outlives_its_mesh) {
    rootmesh_mesh *mesh = start(basic_config(1));
    rootmesh_options *later = rootmesh_options_new();
    OK(rootmesh_options_set_delay(later, 10 * PATIENCE));
    rootmesh_ticket *done = submit(mesh, "echo", "kept", NULL), *cut = submit(mesh, "echo", "", later);
    CHECK(rootmesh_ticket_done_within(done, PATIENCE));
    CHECK(!rootmesh_ticket_done_within(cut, 0));
    uint64_t cut_short, abandoned;
    OK(rootmesh_mesh_shutdown(mesh, 0, &cut_short, &abandoned));
    CHECK(cut_short == 1);
    CHECK(abandoned == 0);
    REFUSED(rootmesh_mesh_submit(mesh, "echo", "", 0, NULL), ROOTMESH_SHUT_DOWN, "shut down");
    rootmesh_mesh_free(mesh);

    listener late = {0};
    OK(rootmesh_ticket_on_done(cut, hear, &late, NULL));
    CHECK(late.status == ROOTMESH_SHUT_DOWN);
    CHECK(!rootmesh_ticket_cancel(cut));
    CHECK(yields(done, "kept"));
    CHECK(ends_as(cut, ROOTMESH_SHUT_DOWN, "shut down"));
    rootmesh_options_free(later);
}

TEST(a_queue_is_readable_exactly_while_it_has_tags) {
    enum { JOBS = 500 };
    rootmesh_mesh *mesh = start(basic_config(2));
    rootmesh_queue *queue;
    rootmesh_ticket *tickets[JOBS];
    OK(rootmesh_queue_new(&queue));
    for (uint64_t i = 0; i < JOBS; i++)
        OK(rootmesh_queue_watch(queue, tickets[i] = submit(mesh, "echo", "q", NULL), i));
    struct pollfd entry = {rootmesh_queue_fd(queue), POLLIN, 0};
    uint64_t tag;
    for (int i = 0; i < JOBS; i++) {
        CHECK(poll(&entry, 1, PATIENCE) == 1);
        OK(rootmesh_queue_next(queue, &tag));
        CHECK(rootmesh_ticket_done_within(tickets[tag], 0));
        CHECK(yields(tickets[tag], "q"));
        tickets[tag] = NULL;
    }
    CHECK(poll(&entry, 1, 0) == 0);
    CHECK(rootmesh_queue_next(queue, &tag) == ROOTMESH_PENDING);

    rootmesh_ticket *orphan = submit(mesh, "hold", "", NULL);
    OK(rootmesh_queue_watch(queue, orphan, 0));
    rootmesh_queue_free(queue);
    CHECK(rootmesh_ticket_cancel(orphan));
    rootmesh_ticket_free(orphan);
    rootmesh_mesh_free(mesh);
    CHECK(fcntl(entry.fd, F_GETFD) == -1);
}

static rootmesh_status refuse(rootmesh_job *job, void *unused) {
    (void)unused;
    return rootmesh_job_fail(job, "unwanted");
}

static void on_failure(uint64_t job, const char *handler, rootmesh_status status, const char *message, void *heard) {
    CHECK(job == 2);
    CHECK(!strcmp(handler, "refuse"));
    CHECK(status == ROOTMESH_FAILED);
    CHECK(!strcmp(message, "unwanted"));
    count(heard);
}

static void on_log(int32_t level, const char *message, void *data) {
    if (level == ROOTMESH_LOG_WARN && strstr(message, "unwanted")) ((listener *)data)->heard++;
}

TEST(an_unread_failure_goes_to_the_hook_or_else_to_the_log) {
    atomic_int hooked = 0;
    listener log = {0};
    OK(rootmesh_set_log(ROOTMESH_LOG_WARN, on_log, &log, count));
    for (int with_hook = 0; with_hook < 2; with_hook++) {
        rootmesh_config *config = basic_config(1);
        OK(rootmesh_config_add_handler(config, "refuse", refuse, NULL, NULL));
        if (with_hook) OK(rootmesh_config_on_failure(config, on_failure, &hooked, NULL));
        rootmesh_mesh *mesh = start(config);
        CHECK(ends_as(submit(mesh, "refuse", "", NULL), ROOTMESH_FAILED, "unwanted"));
        OK(rootmesh_mesh_submit(mesh, "refuse", NULL, 0, NULL));
        rootmesh_mesh_free(mesh);
        CHECK(log.heard == 1);
        CHECK(hooked == with_hook);
    }
    OK(rootmesh_set_log(0, NULL, NULL, NULL));
    CHECK(log.destroyed == 1);
}

TEST(a_forked_child_is_refused_and_can_free_the_mesh) {
    rootmesh_mesh *mesh = start(basic_config(1));
    rootmesh_ticket *ticket = submit(mesh, "hold", "", NULL);
    sem_wait(&holding);
    OK(rootmesh_mesh_wait_until_settled(mesh, PATIENCE));
    pid_t child = fork();
    if (child == 0) {
        REFUSED(rootmesh_mesh_submit(mesh, "echo", "", 0, NULL), ROOTMESH_FORKED, "forked");
        CHECK(ends_as(ticket, ROOTMESH_SHUT_DOWN, ""));
        rootmesh_mesh_free(mesh);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
    CHECK(rootmesh_ticket_cancel(ticket));
    rootmesh_ticket_free(ticket);
    rootmesh_mesh_free(mesh);
}
