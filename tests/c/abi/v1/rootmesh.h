/* rootmesh.h as ABI 1 was first released, without its comments. It must never change. */
#ifndef ROOTMESH_H
#define ROOTMESH_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define ROOTMESH_VERSION "0.1.0"
#define ROOTMESH_VERSION_MAJOR 0
#define ROOTMESH_VERSION_MINOR 1
#define ROOTMESH_VERSION_PATCH 0
#define ROOTMESH_FOREVER UINT64_MAX
#define ROOTMESH_LOG_ERROR 1
#define ROOTMESH_LOG_WARN 2
#define ROOTMESH_LOG_INFO 3
#define ROOTMESH_LOG_DEBUG 4
#define ROOTMESH_LOG_TRACE 5
#define ROOTMESH_PRIORITY_LOW -1
#define ROOTMESH_PRIORITY_NORMAL 0
#define ROOTMESH_PRIORITY_HIGH 1
#define ROOTMESH_ROLE_ANY 0
#define ROOTMESH_ROLE_ROOT 1
#define ROOTMESH_ROLE_LEAF 2
#define ROOTMESH_ROLE_JOINING 3
#define ROOTMESH_ROLE_LEAVING 4
#define ROOTMESH_EVENT_JOINED 1
#define ROOTMESH_EVENT_LEFT 2
#define ROOTMESH_EVENT_ROLE_CHANGED 3
#define ROOTMESH_EVENT_JOB_REASSIGNED 4
#define ROOTMESH_EVENT_LEADERSHIP_GAINED 5
#define ROOTMESH_EVENT_LEADERSHIP_LOST 6
#define ROOTMESH_EVENT_ELECTION_FAILED 7
#define ROOTMESH_EVENT_MISSED 8
#define ROOTMESH_ORDER_RANDOM 0
#define ROOTMESH_ORDER_ASCENDING 1
#define ROOTMESH_ORDER_DESCENDING 2
#define ROOTMESH_RUNNER_THREADS 0
#define ROOTMESH_RUNNER_SIMULATOR 1
#define ROOTMESH_DELAYS_RANDOM 0
#define ROOTMESH_DELAYS_UNIT 1
typedef struct rootmesh_config rootmesh_config;
typedef struct rootmesh_elect_options rootmesh_elect_options;
typedef struct rootmesh_election rootmesh_election;
typedef struct rootmesh_events rootmesh_events;
typedef struct rootmesh_handler rootmesh_handler;
typedef struct rootmesh_job rootmesh_job;
typedef struct rootmesh_mesh rootmesh_mesh;
typedef struct rootmesh_network rootmesh_network;
typedef struct rootmesh_options rootmesh_options;
typedef struct rootmesh_queue rootmesh_queue;
typedef struct rootmesh_schedule rootmesh_schedule;
typedef struct rootmesh_term rootmesh_term;
typedef struct rootmesh_ticket rootmesh_ticket;
typedef int32_t rootmesh_status;
typedef void (*rootmesh_log_fn)(int32_t level, const char *message, void *user_data);
typedef void (*rootmesh_destructor)(void *user_data);
typedef rootmesh_status (*rootmesh_job_fn)(rootmesh_job *job, void *user_data);
typedef rootmesh_status (*rootmesh_state_fn)(rootmesh_job *job, void *user_data, void **state);
typedef void (*rootmesh_leader_fn)(const rootmesh_term *term, void *user_data);
typedef void (*rootmesh_failure_fn)(uint64_t job,
                                    const char *handler,
                                    rootmesh_status status,
                                    const char *message,
                                    void *user_data);
typedef void (*rootmesh_done_fn)(const rootmesh_ticket *ticket, void *user_data);
typedef struct {
    int32_t kind;
    int32_t role;
    uint64_t node;
    uint64_t root;
    uint64_t job;
    uint64_t epoch;
    uint64_t missed;
    const char *json;
} rootmesh_event;
typedef struct {
    uint64_t from;
    uint64_t to;
    double weight;
} rootmesh_link;
#define ROOTMESH_OK 0
#define ROOTMESH_INVALID 1
#define ROOTMESH_NOT_FOUND 2
#define ROOTMESH_TOO_LARGE 3
#define ROOTMESH_FULL 4
#define ROOTMESH_PENDING 5
#define ROOTMESH_FAILED 6
#define ROOTMESH_CRASHED 7
#define ROOTMESH_TIMED_OUT 8
#define ROOTMESH_CANCELLED 9
#define ROOTMESH_FENCED 10
#define ROOTMESH_SHUT_DOWN 11
#define ROOTMESH_FORKED 12
#define ROOTMESH_ELECTION_FAILED 13
#define ROOTMESH_BAD_PLUGIN 14
#define ROOTMESH_SYSTEM 15
#define ROOTMESH_INTERNAL 16
#ifdef __cplusplus
extern "C" {
#endif // __cplusplus
const char *rootmesh_last_error(void);
const char *rootmesh_status_name(rootmesh_status status);
void rootmesh_string_free(char *string);
const char *rootmesh_version(void);
rootmesh_status rootmesh_set_log(int32_t level,
                                 rootmesh_log_fn callback,
                                 void *user_data,
                                 rootmesh_destructor destructor);
const char *rootmesh_algorithm_name(size_t index);
rootmesh_status rootmesh_algorithm_json(const char *name, char **json);
rootmesh_status rootmesh_load_plugin(const char *path);
const uint8_t *rootmesh_job_payload(const rootmesh_job *job, size_t *length);
rootmesh_status rootmesh_job_write(rootmesh_job *job, const void *bytes, size_t length);
rootmesh_status rootmesh_job_extend(rootmesh_job *job, size_t length, uint8_t **buffer);
rootmesh_status rootmesh_job_truncate(rootmesh_job *job, size_t length);
rootmesh_status rootmesh_job_hand_over(rootmesh_job *job,
                                       const void *bytes,
                                       size_t length,
                                       void *owner,
                                       rootmesh_destructor destructor);
rootmesh_status rootmesh_job_fail(rootmesh_job *job, const char *message);
rootmesh_status rootmesh_job_crash(rootmesh_job *job, const char *cause);
bool rootmesh_job_is_cancelled(const rootmesh_job *job);
void *rootmesh_job_state(const rootmesh_job *job);
uint64_t rootmesh_job_id(const rootmesh_job *job);
uint32_t rootmesh_job_attempt(const rootmesh_job *job);
uint64_t rootmesh_job_node(const rootmesh_job *job);
uint64_t rootmesh_job_fence(const rootmesh_job *job);
uint64_t rootmesh_job_slot(const rootmesh_job *job);
rootmesh_options *rootmesh_options_new(void);
void rootmesh_options_free(rootmesh_options *options);
rootmesh_status rootmesh_options_set_deadline(rootmesh_options *options, uint64_t milliseconds);
rootmesh_status rootmesh_options_set_timeout(rootmesh_options *options, uint64_t milliseconds);
rootmesh_status rootmesh_options_set_delay(rootmesh_options *options, uint64_t milliseconds);
rootmesh_status rootmesh_options_set_attempts(rootmesh_options *options, uint32_t attempts);
rootmesh_status rootmesh_options_set_backoff(rootmesh_options *options, uint64_t milliseconds);
rootmesh_status rootmesh_options_set_max_backoff(rootmesh_options *options, uint64_t milliseconds);
rootmesh_status rootmesh_options_set_retry_on_error(rootmesh_options *options, bool retry);
rootmesh_status rootmesh_options_set_retry_on_timeout(rootmesh_options *options, bool retry);
rootmesh_status rootmesh_options_set_fence(rootmesh_options *options, uint64_t epoch);
rootmesh_status rootmesh_options_set_priority(rootmesh_options *options, int32_t priority);
rootmesh_status rootmesh_options_set_key(rootmesh_options *options, const char *key);
rootmesh_status rootmesh_options_set_wait_for_room(rootmesh_options *options, bool wait);
rootmesh_status rootmesh_handler_function(rootmesh_job_fn function,
                                          void *user_data,
                                          rootmesh_destructor destructor,
                                          rootmesh_handler **handler);
rootmesh_status rootmesh_handler_command(const char *const *argv, rootmesh_handler **handler);
rootmesh_status rootmesh_handler_process(const char *const *argv, rootmesh_handler **handler);
void rootmesh_handler_free(rootmesh_handler *handler);
rootmesh_status rootmesh_handler_set_state(rootmesh_handler *handler,
                                           rootmesh_state_fn build,
                                           rootmesh_destructor destroy);
rootmesh_status rootmesh_handler_set_options(rootmesh_handler *handler, const rootmesh_options *options);
rootmesh_status rootmesh_handler_set_max_running(rootmesh_handler *handler, size_t jobs);
rootmesh_status rootmesh_handler_set_env(rootmesh_handler *handler, const char *name, const char *value);
rootmesh_status rootmesh_handler_set_directory(rootmesh_handler *handler, const char *path);
rootmesh_status rootmesh_handler_set_retire_after(rootmesh_handler *handler, uint64_t jobs);
rootmesh_status rootmesh_worker_main(rootmesh_job_fn function, void *user_data);
rootmesh_status rootmesh_schedule_every(uint64_t milliseconds, rootmesh_schedule **schedule);
rootmesh_status rootmesh_schedule_cron(const char *expression, rootmesh_schedule **schedule);
void rootmesh_schedule_free(rootmesh_schedule *schedule);
rootmesh_status rootmesh_schedule_set_catch_up(rootmesh_schedule *schedule, bool catch_up);
rootmesh_status rootmesh_schedule_set_overlap(rootmesh_schedule *schedule, bool overlap);
rootmesh_status rootmesh_schedule_set_payload(rootmesh_schedule *schedule, const void *payload, size_t length);
rootmesh_status rootmesh_schedule_set_options(rootmesh_schedule *schedule, const rootmesh_options *options);
uint64_t rootmesh_term_epoch(const rootmesh_term *term);
uint64_t rootmesh_term_node(const rootmesh_term *term);
bool rootmesh_term_ends_within(const rootmesh_term *term, uint64_t timeout);
rootmesh_config *rootmesh_config_new(void);
void rootmesh_config_free(rootmesh_config *config);
rootmesh_status rootmesh_config_set_workers(rootmesh_config *config, size_t count);
rootmesh_status rootmesh_config_set_nodes(rootmesh_config *config, size_t count);
rootmesh_status rootmesh_config_set_workers_per_node(rootmesh_config *config, size_t count);
rootmesh_status rootmesh_config_set_min_roots(rootmesh_config *config, size_t count);
rootmesh_status rootmesh_config_set_max_children(rootmesh_config *config, size_t count);
rootmesh_status rootmesh_config_set(rootmesh_config *config, const char *name, uint64_t value);
rootmesh_status rootmesh_config_set_algorithm(rootmesh_config *config, const char *name);
rootmesh_status rootmesh_config_add_handler(rootmesh_config *config,
                                            const char *name,
                                            rootmesh_job_fn function,
                                            void *user_data,
                                            rootmesh_destructor destructor);
rootmesh_status rootmesh_config_attach_handler(rootmesh_config *config,
                                               const char *name,
                                               const rootmesh_handler *handler);
rootmesh_status rootmesh_config_add_schedule(rootmesh_config *config,
                                             const char *handler,
                                             const rootmesh_schedule *schedule);
rootmesh_status rootmesh_config_add_leader_task(rootmesh_config *config,
                                                rootmesh_leader_fn task,
                                                void *user_data,
                                                rootmesh_destructor destructor);
rootmesh_status rootmesh_config_on_failure(rootmesh_config *config,
                                           rootmesh_failure_fn hook,
                                           void *user_data,
                                           rootmesh_destructor destructor);
rootmesh_status rootmesh_mesh_start(const rootmesh_config *config, rootmesh_mesh **mesh);
rootmesh_status rootmesh_mesh_current(rootmesh_mesh **mesh);
rootmesh_status rootmesh_mesh_shutdown(const rootmesh_mesh *mesh,
                                       uint64_t timeout,
                                       uint64_t *cut_short,
                                       uint64_t *abandoned);
void rootmesh_mesh_free(rootmesh_mesh *mesh);
rootmesh_status rootmesh_mesh_snapshot(const rootmesh_mesh *mesh, char **json);
rootmesh_status rootmesh_mesh_counter(const rootmesh_mesh *mesh, const char *name, uint64_t *value);
rootmesh_status rootmesh_mesh_metrics(const rootmesh_mesh *mesh, char **text);
rootmesh_status rootmesh_mesh_nodes(const rootmesh_mesh *mesh,
                                    int32_t role,
                                    uint64_t *nodes,
                                    size_t capacity,
                                    size_t *count);
rootmesh_status rootmesh_mesh_add_node(const rootmesh_mesh *mesh, uint64_t *node);
rootmesh_status rootmesh_mesh_crash(const rootmesh_mesh *mesh, uint64_t node);
rootmesh_status rootmesh_mesh_crash_many(const rootmesh_mesh *mesh, const uint64_t *nodes, size_t count);
rootmesh_status rootmesh_mesh_kill(const rootmesh_mesh *mesh, uint64_t node);
rootmesh_status rootmesh_mesh_kill_many(const rootmesh_mesh *mesh, const uint64_t *nodes, size_t count);
rootmesh_status rootmesh_mesh_leave(const rootmesh_mesh *mesh, uint64_t node);
rootmesh_status rootmesh_mesh_wait_until_settled(const rootmesh_mesh *mesh, uint64_t timeout);
rootmesh_status rootmesh_mesh_wait_for_leader(const rootmesh_mesh *mesh,
                                              uint64_t timeout,
                                              uint64_t *leader,
                                              uint64_t *epoch);
rootmesh_status rootmesh_mesh_resign(const rootmesh_mesh *mesh, uint64_t leader);
rootmesh_status rootmesh_ticket_wait(const rootmesh_ticket *ticket,
                                     uint64_t timeout,
                                     const uint8_t **result,
                                     size_t *length);
bool rootmesh_ticket_done_within(const rootmesh_ticket *ticket, uint64_t timeout);
rootmesh_status rootmesh_ticket_json(const rootmesh_ticket *ticket, char **json);
uint64_t rootmesh_ticket_id(const rootmesh_ticket *ticket);
bool rootmesh_ticket_cancel(const rootmesh_ticket *ticket);
rootmesh_status rootmesh_ticket_on_done(const rootmesh_ticket *ticket,
                                        rootmesh_done_fn callback,
                                        void *user_data,
                                        rootmesh_destructor destructor);
void rootmesh_ticket_free(rootmesh_ticket *ticket);
rootmesh_status rootmesh_mesh_submit(const rootmesh_mesh *mesh,
                                     const char *handler,
                                     const void *payload,
                                     size_t length,
                                     rootmesh_ticket **ticket);
rootmesh_status rootmesh_mesh_submit_with(const rootmesh_mesh *mesh,
                                          const char *handler,
                                          const void *payload,
                                          size_t length,
                                          const rootmesh_options *options,
                                          rootmesh_ticket **ticket);
rootmesh_status rootmesh_mesh_submit_owned(const rootmesh_mesh *mesh,
                                           const char *handler,
                                           const void *payload,
                                           size_t length,
                                           void *owner,
                                           rootmesh_destructor destructor,
                                           const rootmesh_options *options,
                                           rootmesh_ticket **ticket);
rootmesh_status rootmesh_mesh_submit_fn(const rootmesh_mesh *mesh,
                                        rootmesh_job_fn function,
                                        void *user_data,
                                        rootmesh_destructor destructor,
                                        const rootmesh_options *options,
                                        rootmesh_ticket **ticket);
rootmesh_status rootmesh_mesh_submit_batch(const rootmesh_mesh *mesh,
                                           const char *handler,
                                           const void *const *payloads,
                                           const size_t *lengths,
                                           size_t count,
                                           const rootmesh_options *options,
                                           rootmesh_ticket **tickets);
rootmesh_status rootmesh_queue_new(rootmesh_queue **queue);
void rootmesh_queue_free(rootmesh_queue *queue);
int rootmesh_queue_fd(const rootmesh_queue *queue);
rootmesh_status rootmesh_queue_watch(const rootmesh_queue *queue, const rootmesh_ticket *ticket, uint64_t tag);
rootmesh_status rootmesh_queue_next(const rootmesh_queue *queue, uint64_t *tag);
rootmesh_status rootmesh_mesh_events(const rootmesh_mesh *mesh, rootmesh_events **events);
rootmesh_status rootmesh_events_next(rootmesh_events *events, uint64_t timeout, const rootmesh_event **event);
void rootmesh_events_free(rootmesh_events *events);
rootmesh_status rootmesh_network_ring(const uint64_t *ids, size_t count, rootmesh_network **network);
rootmesh_status rootmesh_network_from_links(const rootmesh_link *links, size_t count, rootmesh_network **network);
rootmesh_status rootmesh_network_generate(const char *topology,
                                          int32_t order,
                                          uint64_t seed,
                                          rootmesh_network **network);
rootmesh_status rootmesh_network_set_ids(rootmesh_network *network, const uint64_t *ids, size_t count);
size_t rootmesh_network_nodes(const rootmesh_network *network);
size_t rootmesh_network_links(const rootmesh_network *network);
const uint64_t *rootmesh_network_ids(const rootmesh_network *network);
void rootmesh_network_free(rootmesh_network *network);
rootmesh_elect_options *rootmesh_elect_options_new(void);
void rootmesh_elect_options_free(rootmesh_elect_options *options);
rootmesh_status rootmesh_elect_options_set_runner(rootmesh_elect_options *options, int32_t runner);
rootmesh_status rootmesh_elect_options_set_delays(rootmesh_elect_options *options, int32_t delays);
rootmesh_status rootmesh_elect_options_set_seed(rootmesh_elect_options *options, uint64_t seed);
rootmesh_status rootmesh_elect_options_set_unordered(rootmesh_elect_options *options, bool unordered);
rootmesh_status rootmesh_elect_options_set_initiators(rootmesh_elect_options *options,
                                                      const uint64_t *ids,
                                                      size_t count);
rootmesh_status rootmesh_elect_options_set_max_messages(rootmesh_elect_options *options, uint64_t messages);
rootmesh_status rootmesh_elect_options_set_trace(rootmesh_elect_options *options, const char *path);
rootmesh_status rootmesh_elect(const char *algorithm,
                               const rootmesh_network *network,
                               const rootmesh_elect_options *options,
                               rootmesh_election **election);
rootmesh_status rootmesh_election_leader(const rootmesh_election *election, uint64_t *leader);
rootmesh_status rootmesh_election_messages(const rootmesh_election *election, uint64_t *messages);
rootmesh_status rootmesh_election_announcements(const rootmesh_election *election, uint64_t *messages);
rootmesh_status rootmesh_election_bound(const rootmesh_election *election, uint64_t *bound);
rootmesh_status rootmesh_election_time(const rootmesh_election *election, double *time);
rootmesh_status rootmesh_election_tree(const rootmesh_election *election,
                                       const rootmesh_link **links,
                                       size_t *count,
                                       double *weight);
rootmesh_status rootmesh_election_json(const rootmesh_election *election, char **json);
void rootmesh_election_free(rootmesh_election *election);
#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
#endif  
