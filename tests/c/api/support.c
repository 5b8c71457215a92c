/* Runs the tests of the C API: `api PLUGIN`. */
#include "support.h"

#include <signal.h>
#include <unistd.h>

const char *self, *plugin;
sem_t holding;

static struct {
    const char *name;
    void (*run)(void);
} tests[64];
static size_t test_count;

void enrol(const char *name, void (*test)(void)) {
    CHECK(test_count < sizeof tests / sizeof *tests);
    tests[test_count].name = name;
    tests[test_count++].run = test;
}

void fail(const char *file, int line, const char *claim) {
    fprintf(stderr, "%s:%d: not so: %s\nlast error: %s\n", file, line, claim, rootmesh_last_error());
    _exit(1);
}

rootmesh_status echo(rootmesh_job *job, void *unused) {
    (void)unused;
    size_t length;
    const uint8_t *payload = rootmesh_job_payload(job, &length);
    return rootmesh_job_write(job, payload, length);
}

static rootmesh_status hold(rootmesh_job *job, void *unused) {
    (void)unused;
    sem_post(&holding);
    while (!rootmesh_job_is_cancelled(job)) usleep(200);
    return ROOTMESH_OK;
}

void count(void *counter) { atomic_fetch_add((atomic_int *)counter, 1); }

rootmesh_config *basic_config(size_t workers) {
    rootmesh_config *config = rootmesh_config_new();
    OK(rootmesh_config_set_workers(config, workers));
    OK(rootmesh_config_set(config, "abandon_after", PATIENCE));
    OK(rootmesh_config_add_handler(config, "echo", echo, NULL, NULL));
    OK(rootmesh_config_add_handler(config, "hold", hold, NULL, NULL));
    return config;
}

rootmesh_mesh *start(rootmesh_config *config) {
    rootmesh_mesh *mesh;
    OK(rootmesh_mesh_start(config, &mesh));
    rootmesh_config_free(config);
    return mesh;
}

void attach(rootmesh_config *config, const char *name, rootmesh_handler *handler) {
    OK(rootmesh_config_attach_handler(config, name, handler));
    rootmesh_handler_free(handler);
}

rootmesh_ticket *submit(rootmesh_mesh *mesh, const char *handler, const char *payload,
                        const rootmesh_options *options) {
    rootmesh_ticket *ticket;
    OK(rootmesh_mesh_submit_with(mesh, handler, payload, strlen(payload), options, &ticket));
    return ticket;
}

bool yields(rootmesh_ticket *ticket, const char *result) {
    const uint8_t *bytes;
    size_t length;
    bool right = rootmesh_ticket_wait(ticket, PATIENCE, &bytes, &length) == ROOTMESH_OK && length == strlen(result) &&
                 memcmp(bytes, result, length) == 0;
    rootmesh_ticket_free(ticket);
    return right;
}

bool ends_as(rootmesh_ticket *ticket, rootmesh_status status, const char *words) {
    bool right = rootmesh_ticket_wait(ticket, PATIENCE, NULL, NULL) == status && strstr(rootmesh_last_error(), words);
    rootmesh_ticket_free(ticket);
    return right;
}

bool mentions(char *text, const char *words) {
    bool found = strstr(text, words);
    if (!found) fprintf(stderr, "%s\n", text);
    rootmesh_string_free(text);
    return found;
}

uint64_t counter(rootmesh_mesh *mesh, const char *name) {
    uint64_t value;
    OK(rootmesh_mesh_counter(mesh, name, &value));
    return value;
}

/* Prints as it works, dies on "!", refuses "?" and "~", and otherwise answers with the request's number. */
static rootmesh_status noisy_worker(rootmesh_job *job, void *unused) {
    (void)unused;
    static int requests;
    requests++;
    puts("a stray line");
    fflush(stdout);
    const uint8_t *payload = rootmesh_job_payload(job, NULL);
    if (*payload == '!') raise(SIGKILL);
    if (*payload == '?') return rootmesh_job_fail(job, "no questions");
    if (*payload == '~') return rootmesh_job_retry(job, "busy");
    if (*payload == '#') return rootmesh_job_fail_permanently(job, rootmesh_job_deadline(job) ? "is due" : "open");
    char digit = (char)('0' + requests);
    return rootmesh_job_write(job, &digit, 1);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    if (strcmp(argv[1], "worker") == 0) return rootmesh_worker_main(noisy_worker, NULL);
    self = argv[0];
    plugin = argv[1];
    /* A Rust program ignores this signal. A C program dies of it. */
    signal(SIGPIPE, SIG_DFL);
    for (size_t i = 0; i < test_count; i++) {
#ifdef __SANITIZE_ADDRESS__
        /* Its allocator does not release its locks at a fork, so the child of a process with threads can hang in malloc. */
        if (strstr(tests[i].name, "fork")) continue;
#endif
        fprintf(stderr, "test %s\n", tests[i].name);
        sem_init(&holding, 0, 0);
        tests[i].run();
    }
    return test_count > 0 ? 0 : 1;
}
