/* Nodes, events, leadership and schedules. */
#include "support.h"

static const rootmesh_event *next_of_kind(rootmesh_events *events, int32_t kind) {
    const rootmesh_event *event;
    do OK(rootmesh_events_next(events, PATIENCE, &event));
    while (event->kind != kind);
    return event;
}

static size_t census(rootmesh_mesh *mesh, int32_t role, uint64_t first_two[2]) {
    size_t nodes;
    OK(rootmesh_mesh_wait_until_settled(mesh, PATIENCE));
    OK(rootmesh_mesh_nodes(mesh, role, first_two, 2, &nodes));
    return nodes;
}

TEST(nodes_come_and_go_and_a_listener_hears_of_it) {
    rootmesh_config *config = rootmesh_config_new();
    OK(rootmesh_config_set_nodes(config, 7));
    OK(rootmesh_config_set_min_roots(config, 3));
    OK(rootmesh_config_set_max_children(config, 5));
    OK(rootmesh_config_set_workers_per_node(config, 3));
    OK(rootmesh_config_set_algorithm(config, NULL));
    rootmesh_mesh *mesh = start(config);
    REFUSED(rootmesh_mesh_wait_for_leader(mesh, PATIENCE, NULL, NULL), ROOTMESH_INVALID, "elects no leader");
    uint64_t ids[2], added;
    CHECK(census(mesh, ROOTMESH_ROLE_ROOT, ids) == 3);
    CHECK(census(mesh, ROOTMESH_ROLE_LEAF, ids) == 4);

    rootmesh_events *events;
    const rootmesh_event *event;
    OK(rootmesh_mesh_events(mesh, &events));
    CHECK(rootmesh_events_next(events, 0, &event) == ROOTMESH_PENDING);
    OK(rootmesh_mesh_add_node(mesh, &added));
    event = next_of_kind(events, ROOTMESH_EVENT_JOINED);
    CHECK(added == 8);
    CHECK(event->node == 8);
    CHECK(event->role == ROOTMESH_ROLE_LEAF);
    CHECK(event->root > 0);
    OK(rootmesh_mesh_leave(mesh, added));
    CHECK(strstr(next_of_kind(events, ROOTMESH_EVENT_LEFT)->json, "\"why\":\"drained\""));
    OK(rootmesh_mesh_crash_many(mesh, ids, 2));
    for (int i = 0; i < 2; i++) next_of_kind(events, ROOTMESH_EVENT_JOINED);
    CHECK(counter(mesh, "crashes") == 2);
    OK(rootmesh_mesh_kill_many(mesh, ids, 2));
    CHECK(census(mesh, ROOTMESH_ROLE_ANY, ids) == 5);

    char *text;
    OK(rootmesh_mesh_snapshot(mesh, &text));
    CHECK(mentions(text, "\"leader\":null"));
    OK(rootmesh_mesh_metrics(mesh, &text));
    CHECK(mentions(text, "# TYPE rootmesh_"));
    REFUSED(rootmesh_mesh_counter(mesh, "wins", &added), ROOTMESH_NOT_FOUND, "succeeded");
    rootmesh_mesh_free(mesh);
    rootmesh_status status;
    while ((status = rootmesh_events_next(events, PATIENCE, &event)) == ROOTMESH_OK) continue;
    CHECK(status == ROOTMESH_SHUT_DOWN);
    rootmesh_events_free(events);
}

static _Atomic uint64_t term_epoch, term_node;

static void lead(const rootmesh_term *term, void *ended) {
    term_epoch = rootmesh_term_epoch(term);
    term_node = rootmesh_term_node(term);
    sem_post(&holding);
    CHECK(rootmesh_term_ends_within(term, ROOTMESH_FOREVER));
    count(ended);
}

TEST(each_term_has_its_task_and_fences_the_one_before) {
    atomic_int ended = 0;
    rootmesh_config *config = basic_config(1);
    OK(rootmesh_config_add_leader_task(config, lead, &ended, NULL));
    rootmesh_mesh *mesh = start(config);
    uint64_t leader, epoch;
    sem_wait(&holding);
    OK(rootmesh_mesh_wait_for_leader(mesh, 0, &leader, &epoch));
    CHECK(term_node == leader);
    CHECK(term_epoch == epoch);

    rootmesh_events *events;
    OK(rootmesh_mesh_events(mesh, &events));
    OK(rootmesh_mesh_resign(mesh, leader));
    CHECK(next_of_kind(events, ROOTMESH_EVENT_LEADERSHIP_LOST)->epoch == epoch);
    sem_wait(&holding);
    CHECK(next_of_kind(events, ROOTMESH_EVENT_LEADERSHIP_GAINED)->node == term_node);
    CHECK(term_node != leader);

    rootmesh_options *stale = rootmesh_options_new();
    OK(rootmesh_options_set_fence(stale, epoch));
    REFUSED(rootmesh_mesh_submit_with(mesh, "echo", "", 0, stale, NULL), ROOTMESH_FENCED, "fenced");
    rootmesh_options_free(stale);
    rootmesh_events_free(events);
    rootmesh_mesh_free(mesh);
    CHECK(ended == 2);
}

static rootmesh_status tick(rootmesh_job *job, void *last_slot) {
    uint64_t slot = rootmesh_job_slot(job), before = atomic_exchange((_Atomic uint64_t *)last_slot, slot);
    CHECK(slot > 0);
    CHECK(slot % 5 == 0);
    CHECK(before == 0 || slot == before + 5);
    CHECK(rootmesh_job_fence(job) > 0);
    CHECK(*rootmesh_job_payload(job, NULL) == 't');
    sem_post(&holding);
    return ROOTMESH_OK;
}

TEST(a_schedule_submits_each_slot) {
    _Atomic uint64_t last_slot = 0;
    rootmesh_schedule *schedule;
    REFUSED(rootmesh_schedule_cron("nightly", &schedule), ROOTMESH_INVALID, "nightly");
    OK(rootmesh_schedule_cron("30 2 * * *", &schedule));
    REFUSED(rootmesh_schedule_set_timezone(schedule, "Mars/Base"), ROOTMESH_INVALID, "Mars/Base");
    OK(rootmesh_schedule_set_timezone(schedule, "Europe/Berlin"));
    rootmesh_schedule_free(schedule);
    OK(rootmesh_schedule_every(5, &schedule));
    OK(rootmesh_schedule_set_payload(schedule, "t", 1));
    OK(rootmesh_schedule_set_catch_up(schedule, true));
    OK(rootmesh_schedule_set_overlap(schedule, false));
    rootmesh_config *config = basic_config(1);
    OK(rootmesh_config_add_handler(config, "tick", tick, &last_slot, NULL));
    OK(rootmesh_config_add_schedule(config, "tick", schedule));
    rootmesh_schedule_free(schedule);
    rootmesh_mesh *mesh = start(config);
    for (int i = 0; i < 3; i++) sem_wait(&holding);
    rootmesh_mesh_free(mesh);
}
