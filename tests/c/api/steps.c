/* Steps, groups, progress, the advice on retries, and a handler's limits. */
#include "support.h"

static rootmesh_options *delayed(uint64_t milliseconds) {
    rootmesh_options *options = rootmesh_options_new();
    OK(rootmesh_options_set_delay(options, milliseconds));
    return options;
}

static void check_a_named_diamond(rootmesh_config *config) {
    rootmesh_mesh *mesh = start(config);
    rootmesh_options *soon = delayed(20);
    rootmesh_ticket *top = submit(mesh, "echo", "1", soon), *sides[2], *bottom, *empty, *late;
    OK(rootmesh_mesh_submit_after(mesh, "echo", top, NULL, &sides[0]));
    OK(rootmesh_mesh_submit_after_all(mesh, "echo", (const rootmesh_ticket *[]){top, top}, 2, NULL, &sides[1]));
    OK(rootmesh_mesh_submit_after_all(mesh, "echo", (const rootmesh_ticket **)sides, 2, NULL, &bottom));
    rootmesh_ticket_free(sides[1]);
    CHECK(yields(bottom, "[1,[1,1]]"));
    CHECK(yields(sides[0], "1"));
    OK(rootmesh_mesh_submit_after(mesh, "echo", top, NULL, &late));
    CHECK(yields(late, "1"));
    OK(rootmesh_mesh_submit_after_all(mesh, "echo", NULL, 0, NULL, &empty));
    CHECK(yields(empty, "[]"));
    rootmesh_ticket_free(top);
    rootmesh_options_free(soon);
    rootmesh_mesh_free(mesh);
}

TEST(named_steps_get_the_results_of_their_inputs) { check_a_named_diamond(basic_config(2)); }

TEST(named_steps_work_in_a_store_too) {
    rootmesh_config *config = basic_config(2);
    OK(rootmesh_config_set_store(config, "diamond.db"));
    check_a_named_diamond(config);
}

TEST(a_step_in_a_store_runs_in_a_later_life_and_follows_no_function) {
    rootmesh_config *without_handlers = rootmesh_config_new(), *config = basic_config(1);
    OK(rootmesh_config_set_store(without_handlers, "steps.db"));
    OK(rootmesh_config_set_store(config, "steps.db"));
    rootmesh_mesh *mesh = start(without_handlers);
    rootmesh_ticket *input = submit(mesh, "echo", "kept", NULL), *step, *function;
    OK(rootmesh_mesh_submit_after(mesh, "echo", input, NULL, &step));
    OK(rootmesh_mesh_submit_fn(mesh, echo, NULL, NULL, NULL, &function));
    REFUSED(rootmesh_mesh_submit_after(mesh, "echo", function, NULL, NULL), ROOTMESH_INVALID, "has put there");
    const uint64_t id = rootmesh_ticket_id(step);
    rootmesh_mesh_free(mesh);
    CHECK(ends_as(step, ROOTMESH_KEPT, ""));
    mesh = start(config);
    OK(rootmesh_mesh_collect(mesh, id, &step));
    CHECK(yields(step, "kept"));
    rootmesh_ticket_free(input);
    rootmesh_ticket_free(function);
    rootmesh_mesh_free(mesh);
}

static rootmesh_status fail_with_a_cause(rootmesh_job *job, void *freed) {
    OK(rootmesh_job_set_cause(job, "counter", freed, count));
    return rootmesh_job_fail(job, "no route");
}

static rootmesh_status must_not_run(rootmesh_job *job, void *unused) {
    (void)job, (void)unused;
    fail(__FILE__, __LINE__, "a step whose input failed does not run");
}

TEST(steps_fail_with_the_error_and_the_cause_of_their_input) {
    rootmesh_mesh *mesh = start(basic_config(2));
    rootmesh_options *soon = delayed(20);
    rootmesh_ticket *input, *function, *named;
    atomic_int freed = 0;
    OK(rootmesh_mesh_submit_fn_after(mesh, NULL, 0, fail_with_a_cause, &freed, NULL, false, soon, &input));
    const rootmesh_ticket *inputs[] = {input};
    OK(rootmesh_mesh_submit_fn_after(NULL, inputs, 1, must_not_run, NULL, NULL, false, NULL, &function));
    OK(rootmesh_mesh_submit_after(mesh, "hold", function, NULL, &named));
    rootmesh_ticket_free(input);
    CHECK(ends_as(named, ROOTMESH_FAILED, "no route"));
    rootmesh_mesh_free(mesh);
    CHECK(rootmesh_ticket_cause(function, "counter") == &freed);
    CHECK(rootmesh_ticket_cause(function, "another kind") == NULL);
    CHECK(ends_as(rootmesh_ticket_share(function), ROOTMESH_FAILED, "no route"));
    CHECK(freed == 0);
    rootmesh_ticket_free(function);
    CHECK(freed == 1);
    rootmesh_options_free(soon);
}

TEST(a_bad_step_is_refused_and_its_data_is_freed) {
    rootmesh_mesh *mesh = start(basic_config(1));
    rootmesh_options *impatient = rootmesh_options_new();
    OK(rootmesh_options_set_wait_for_room(impatient, false));
    rootmesh_ticket *input = submit(mesh, "echo", "still here", NULL);
    const rootmesh_ticket *inputs[] = {input, NULL};
    atomic_int freed = 0;
    REFUSED(rootmesh_mesh_submit_fn_after(mesh, inputs, 2, echo, &freed, count, false, NULL, NULL), ROOTMESH_INVALID,
            "`input` is a null pointer");
    REFUSED(rootmesh_mesh_submit_fn_after(NULL, NULL, 0, echo, &freed, count, false, NULL, NULL), ROOTMESH_INVALID,
            "`mesh` is a null pointer");
    CHECK(freed == 2);
    REFUSED(rootmesh_mesh_submit_after(mesh, "ecco", input, NULL, NULL), ROOTMESH_NOT_FOUND, "ecco");
    REFUSED(rootmesh_mesh_submit_after(mesh, "echo", input, impatient, NULL), ROOTMESH_INVALID, "waits for room");
    CHECK(yields(input, "still here"));
    rootmesh_options_free(impatient);
    rootmesh_mesh_free(mesh);
}

TEST(a_group_is_counted_awaited_and_cancelled_and_outlives_its_mesh) {
    rootmesh_mesh *mesh = start(basic_config(2));
    rootmesh_options *member = rootmesh_options_new();
    rootmesh_group *group;
    uint64_t unfinished, succeeded, cancelled, failed;
    OK(rootmesh_mesh_group(mesh, &group));
    OK(rootmesh_options_set_group(member, group));
    CHECK(yields(submit(mesh, "echo", "a", member), "a"));
    rootmesh_ticket *running = submit(mesh, "hold", "", member);
    sem_wait(&holding);
    REFUSED(rootmesh_group_wait(group, 0), ROOTMESH_PENDING, "unfinished");
    REFUSED(rootmesh_mesh_wait_idle(mesh, 0), ROOTMESH_PENDING, "unfinished");
    CHECK(!rootmesh_group_is_cancelled(group));
    OK(rootmesh_group_cancel(group));
    CHECK(ends_as(running, ROOTMESH_CANCELLED, ""));
    CHECK(ends_as(submit(mesh, "echo", "", member), ROOTMESH_CANCELLED, ""));
    OK(rootmesh_mesh_wait_idle(mesh, PATIENCE));
    rootmesh_mesh_free(mesh);
    OK(rootmesh_group_wait(group, PATIENCE));
    OK(rootmesh_group_counts(group, &unfinished, &succeeded, &cancelled, &failed));
    CHECK(unfinished == 0);
    CHECK(succeeded == 1);
    CHECK(cancelled == 2);
    CHECK(failed == 0);
    rootmesh_group_free(group);
    rootmesh_options_free(member);
}

/* Gives the advice that its payload names, until its fourth run. */
static rootmesh_status advise(rootmesh_job *job, void *runs) {
    if (atomic_fetch_add((atomic_int *)runs, 1) == 3) return rootmesh_job_write(job, "done", 4);
    switch (*rootmesh_job_payload(job, NULL)) {
        case 'a': return rootmesh_job_retry(job, "again");
        case 'l': return rootmesh_job_retry_after(job, "later", 1);
        case 'n': return rootmesh_job_fail_permanently(job, "never");
        default: return rootmesh_job_snooze(job, 1), ROOTMESH_OK;
    }
}

TEST(a_jobs_advice_decides_what_follows) {
    atomic_int runs = 0;
    rootmesh_config *config = basic_config(1);
    OK(rootmesh_config_add_handler(config, "advise", advise, &runs, NULL));
    rootmesh_mesh *mesh = start(config);
    rootmesh_options *options = rootmesh_options_new();
    CHECK(ends_as(submit(mesh, "advise", "a", NULL), ROOTMESH_FAILED, "again"));
    CHECK(atomic_exchange(&runs, 0) == 3);
    OK(rootmesh_options_set_retry_on_error(options, true));
    CHECK(ends_as(submit(mesh, "advise", "n", options), ROOTMESH_FAILED, "never"));
    CHECK(atomic_exchange(&runs, 0) == 1);
    OK(rootmesh_options_set_backoff(options, 3600000));
    CHECK(ends_as(submit(mesh, "advise", "l", options), ROOTMESH_FAILED, "later"));
    CHECK(atomic_exchange(&runs, 0) == 3);
    CHECK(yields(submit(mesh, "advise", "s", options), "done"));
    rootmesh_options_free(options);
    rootmesh_mesh_free(mesh);
}

static rootmesh_status report(rootmesh_job *job, void *go) {
    OK(rootmesh_job_progress(job, 3, 10));
    sem_post(&holding);
    sem_wait(go);
    return ROOTMESH_OK;
}

TEST(limits_hold_jobs_back_without_a_worker_and_the_running_one_shows_its_progress) {
    sem_t go;
    sem_init(&go, 0, 0);
    rootmesh_config *config = basic_config(2);
    rootmesh_handler *single, *slow;
    OK(rootmesh_handler_function(report, &go, NULL, &single));
    OK(rootmesh_handler_set_global_max_running(single, 1));
    attach(config, "single", single);
    OK(rootmesh_handler_function(echo, NULL, NULL, &slow));
    OK(rootmesh_handler_set_rate(slow, 1, 3600000));
    attach(config, "slow", slow);
    rootmesh_mesh *mesh = start(config);
    rootmesh_options *options = rootmesh_options_new();
    OK(rootmesh_options_set_jitter(options, false));

    rootmesh_ticket *first = submit(mesh, "single", "", NULL);
    sem_wait(&holding);
    rootmesh_ticket *second = submit(mesh, "single", "", options);
    CHECK(yields(submit(mesh, "slow", "in time", NULL), "in time"));
    rootmesh_ticket *too_soon = submit(mesh, "slow", "", NULL);
    CHECK(yields(submit(mesh, "echo", "free", NULL), "free"));
    CHECK(rootmesh_ticket_cancel(too_soon));

    uint64_t done, total;
    OK(rootmesh_ticket_progress(first, &done, &total));
    CHECK(done == 3);
    CHECK(total == 10);
    REFUSED(rootmesh_ticket_progress(second, NULL, NULL), ROOTMESH_NOT_FOUND, "not running");
    rootmesh_stored_job *waiting;
    OK(rootmesh_mesh_find(mesh, rootmesh_ticket_id(second), &waiting));
    CHECK(strstr(waiting->options, "\"jitter\":false"));
    rootmesh_stored_job_free(waiting);
    sem_post(&go);
    sem_post(&go);
    CHECK(yields(first, ""));
    CHECK(yields(second, ""));
    rootmesh_ticket_free(too_soon);
    rootmesh_options_free(options);
    rootmesh_mesh_free(mesh);
}
