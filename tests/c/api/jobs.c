/* Submitting, options and results. */
#include "support.h"

TEST(bad_input_is_named_and_the_mesh_goes_on) {
    rootmesh_config *config = basic_config(0);
    rootmesh_mesh *mesh = (rootmesh_mesh *)config;
    REFUSED(rootmesh_mesh_start(config, &mesh), ROOTMESH_INVALID, "`workers`");
    CHECK(mesh == NULL);
    REFUSED(rootmesh_config_set(config, "max_job", 1), ROOTMESH_INVALID, "max_jobs");
    REFUSED(rootmesh_config_set_algorithm(config, "paxos"), ROOTMESH_NOT_FOUND, "paxos");
    OK(rootmesh_config_set(config, "keep_keys", ROOTMESH_FOREVER));
    OK(rootmesh_config_set(config, "work_stealing", false));
    OK(rootmesh_config_set(config, "max_payload", 4));
    OK(rootmesh_config_set_workers(config, 1));
    mesh = start(config);
    REFUSED(rootmesh_mesh_submit(mesh, "ecco", "", 0, NULL), ROOTMESH_NOT_FOUND, "ecco");
    REFUSED(rootmesh_mesh_submit(mesh, "\xff", "", 0, NULL), ROOTMESH_INVALID, "UTF-8");
    REFUSED(rootmesh_mesh_submit(mesh, NULL, "", 0, NULL), ROOTMESH_INVALID, "`handler` is a null pointer");
    REFUSED(rootmesh_mesh_submit(mesh, "echo", NULL, 1, NULL), ROOTMESH_INVALID, "`payload` is a null pointer");
    REFUSED(rootmesh_mesh_submit(mesh, "echo", "", (size_t)-1, NULL), ROOTMESH_TOO_LARGE, "max_payload");
    REFUSED(rootmesh_mesh_kill(mesh, 99), ROOTMESH_NOT_FOUND, "node 99");
    CHECK(yields(submit(mesh, "echo", "fine", NULL), "fine"));
    CHECK(strcmp(rootmesh_status_name(ROOTMESH_FULL), "ROOTMESH_FULL") == 0);
    CHECK(strcmp(rootmesh_version(), ROOTMESH_VERSION) == 0);
    rootmesh_mesh_free(mesh);
}

static rootmesh_status misbehave(rootmesh_job *job, void *how) {
    uint8_t *buffer;
    switch (*(const char *)how) {
    case 'f':
        return rootmesh_job_attempt(job) < 3 ? rootmesh_job_fail(job, "not yet") : rootmesh_job_write(job, "3", 1);
    case 'c': return rootmesh_job_crash(job, "spoiled");
    case 'g': return rootmesh_job_extend(job, (size_t)-1, &buffer), ROOTMESH_OK;
    default: return -7;
    }
}

static rootmesh_ticket *misbehaving(rootmesh_mesh *mesh, char *how, const rootmesh_options *options) {
    rootmesh_ticket *ticket;
    OK(rootmesh_mesh_submit_fn(mesh, misbehave, how, NULL, options, &ticket));
    return ticket;
}

TEST(a_function_fails_crashes_and_is_retried_as_a_handler_is) {
    rootmesh_mesh *mesh = start(NULL);
    CHECK(ends_as(misbehaving(mesh, "fail", NULL), ROOTMESH_FAILED, "not yet"));
    CHECK(ends_as(misbehaving(mesh, "status", NULL), ROOTMESH_FAILED, "status -7"));
    CHECK(ends_as(misbehaving(mesh, "greedy", NULL), ROOTMESH_FAILED, "no room"));
    CHECK(counter(mesh, "failed") == 3);
    CHECK(counter(mesh, "succeeded") == 0);

    rootmesh_options *options = rootmesh_options_new();
    OK(rootmesh_options_set_retry_on_error(options, true));
    OK(rootmesh_options_set_backoff(options, 10 * PATIENCE));
    OK(rootmesh_options_set_max_backoff(options, 1));
    CHECK(yields(misbehaving(mesh, "fail", options), "3"));
    OK(rootmesh_options_set_attempts(options, 2));
    CHECK(ends_as(misbehaving(mesh, "crash", options), ROOTMESH_CRASHED, "attempt 2: spoiled"));
    rootmesh_options_free(options);
    rootmesh_mesh_free(mesh);
}

TEST(a_deadline_or_a_timeout_ends_a_job) {
    rootmesh_mesh *mesh = start(basic_config(1));
    rootmesh_options *deadline = rootmesh_options_new(), *timeout = rootmesh_options_new();
    OK(rootmesh_options_set_deadline(deadline, 5));
    OK(rootmesh_options_set_timeout(timeout, 5));
    OK(rootmesh_options_set_retry_on_timeout(timeout, false));
    CHECK(ends_as(submit(mesh, "hold", "", deadline), ROOTMESH_TIMED_OUT, "timed out"));
    CHECK(ends_as(submit(mesh, "hold", "", timeout), ROOTMESH_TIMED_OUT, "timed out"));
    CHECK(counter(mesh, "retried") == 0);
    rootmesh_options_free(deadline);
    rootmesh_options_free(timeout);
    rootmesh_mesh_free(mesh);
}

static rootmesh_status take_a_turn(rootmesh_job *job, void *turns) {
    char turn = (char)('0' + atomic_fetch_add((atomic_int *)turns, 1));
    return rootmesh_job_write(job, &turn, 1);
}

TEST(urgent_jobs_go_first_and_a_full_mesh_says_so) {
    atomic_int turns = 0;
    rootmesh_config *config = basic_config(1);
    OK(rootmesh_config_set(config, "max_jobs", 3));
    OK(rootmesh_config_add_handler(config, "turn", take_a_turn, &turns, NULL));
    rootmesh_mesh *mesh = start(config);
    rootmesh_ticket *blocker = submit(mesh, "hold", "", NULL);
    sem_wait(&holding);

    rootmesh_options *options = rootmesh_options_new();
    REFUSED(rootmesh_options_set_priority(options, 9), ROOTMESH_INVALID, "priority");
    OK(rootmesh_options_set_priority(options, ROOTMESH_PRIORITY_LOW));
    rootmesh_ticket *low = submit(mesh, "turn", "", options);
    OK(rootmesh_options_set_priority(options, ROOTMESH_PRIORITY_HIGH));
    rootmesh_ticket *high = submit(mesh, "turn", "", options);
    OK(rootmesh_options_set_wait_for_room(options, false));
    REFUSED(rootmesh_mesh_submit_with(mesh, "turn", NULL, 0, options, NULL), ROOTMESH_FULL, "max_jobs");
    REFUSED(rootmesh_mesh_submit_fn(mesh, echo, NULL, NULL, options, NULL), ROOTMESH_FULL, "max_jobs");
    REFUSED(rootmesh_ticket_wait(high, 1, NULL, NULL), ROOTMESH_PENDING, "1 ms");

    CHECK(rootmesh_ticket_cancel(blocker));
    CHECK(!rootmesh_ticket_cancel(blocker));
    CHECK(ends_as(blocker, ROOTMESH_CANCELLED, "cancelled"));
    CHECK(yields(high, "0"));
    CHECK(yields(low, "1"));
    rootmesh_options_free(options);
    rootmesh_mesh_free(mesh);
}

TEST(one_key_gives_one_job) {
    rootmesh_mesh *mesh = start(basic_config(1));
    rootmesh_options *options = rootmesh_options_new();
    OK(rootmesh_options_set_key(options, "k"));
    rootmesh_ticket *first = submit(mesh, "echo", "a", options), *second = submit(mesh, "echo", "a", options);
    CHECK(rootmesh_ticket_id(first) == rootmesh_ticket_id(second));
    CHECK(yields(first, "a"));
    CHECK(yields(second, "a"));
    CHECK(counter(mesh, "submitted") == 1);
    REFUSED(rootmesh_mesh_submit_with(mesh, "echo", "b", 1, options, NULL), ROOTMESH_INVALID, "another payload");
    rootmesh_options_free(options);
    rootmesh_mesh_free(mesh);
}

TEST(a_batch_gives_its_tickets_in_order_or_none) {
    rootmesh_mesh *mesh = start(basic_config(2));
    const void *payloads[] = {"one", NULL, "three"};
    size_t lengths[] = {3, 0, 5};
    rootmesh_ticket *tickets[3];
    OK(rootmesh_mesh_submit_batch(mesh, "echo", payloads, lengths, 3, NULL, tickets));
    CHECK(yields(tickets[0], "one"));
    CHECK(yields(tickets[1], ""));
    CHECK(yields(tickets[2], "three"));
    lengths[1] = 1;
    REFUSED(rootmesh_mesh_submit_batch(mesh, "echo", payloads, lengths, 3, NULL, tickets), ROOTMESH_INVALID, "null");
    OK(rootmesh_mesh_submit_batch(mesh, "echo", NULL, NULL, 0, NULL, NULL));
    CHECK(tickets[0] == NULL);
    CHECK(counter(mesh, "submitted") == 3);
    rootmesh_mesh_free(mesh);
}

/* Answers with the addresses of its payload and of its result. */
static rootmesh_status locate(rootmesh_job *job, void *unused) {
    (void)unused;
    uint8_t *buffer;
    OK(rootmesh_job_extend(job, 4096, &buffer));
    const uint8_t *addresses[] = {rootmesh_job_payload(job, NULL), buffer};
    memcpy(buffer, addresses, sizeof addresses);
    return rootmesh_job_truncate(job, sizeof addresses);
}

static const char greeting[] = "hello";

static rootmesh_status greet(rootmesh_job *job, void *released) {
    return rootmesh_job_hand_over(job, greeting, 5, released, count);
}

TEST(payloads_and_results_cross_without_a_copy) {
    atomic_int released = 0;
    rootmesh_config *config = basic_config(1);
    OK(rootmesh_config_add_handler(config, "locate", locate, NULL, NULL));
    OK(rootmesh_config_add_handler(config, "greet", greet, &released, NULL));
    rootmesh_mesh *mesh = start(config);
    rootmesh_ticket *ticket;
    const uint8_t *result, *addresses[2];
    size_t length;
    OK(rootmesh_mesh_submit_owned(mesh, "locate", greeting, 5, &released, count, NULL, &ticket));
    OK(rootmesh_ticket_wait(ticket, PATIENCE, &result, &length));
    CHECK(length == sizeof addresses);
    CHECK(released == 1);
    memcpy(addresses, result, length);
    CHECK(addresses[0] == (const uint8_t *)greeting);
    CHECK(addresses[1] == result);
    rootmesh_ticket_free(ticket);

    OK(rootmesh_mesh_submit_fn(mesh, greet, &released, NULL, NULL, &ticket));
    OK(rootmesh_ticket_wait(ticket, PATIENCE, &result, NULL));
    CHECK(result == (const uint8_t *)greeting);
    CHECK(released == 1);
    CHECK(yields(ticket, "hello"));
    CHECK(released == 2);
    CHECK(yields(submit(mesh, "greet", "", NULL), "hello"));
    CHECK(released == 3);
    rootmesh_mesh_free(mesh);
}

static rootmesh_status delegate(rootmesh_job *job, void *unused) {
    (void)job, (void)unused;
    rootmesh_mesh *mesh;
    OK(rootmesh_mesh_current(&mesh));
    CHECK(yields(submit(mesh, "echo", "child", NULL), "child"));
    rootmesh_mesh_free(mesh);
    return ROOTMESH_OK;
}

TEST(a_job_waits_for_its_child_on_one_worker) {
    rootmesh_mesh *mesh = start(basic_config(1)), *none;
    rootmesh_ticket *ticket;
    REFUSED(rootmesh_mesh_current(&none), ROOTMESH_NOT_FOUND, "no mesh");
    OK(rootmesh_mesh_submit_fn(mesh, delegate, NULL, NULL, NULL, &ticket));
    CHECK(yields(ticket, ""));
    CHECK(yields(submit(mesh, "echo", "alive", NULL), "alive"));
    rootmesh_mesh_free(mesh);
}
