/* What the tests of the C API share. A failed check ends the program. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <rootmesh.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How long to wait for what must happen. */
#define PATIENCE 60000

#define CHECK(claim) ((claim) ? (void)0 : fail(__FILE__, __LINE__, #claim))
#define OK(call) CHECK((call) == ROOTMESH_OK)
#define REFUSED(call, status, words) (CHECK((call) == (status)), CHECK(strstr(rootmesh_last_error(), words)))

/* Defines a test, which main runs. */
#define TEST(name)                                                                      \
    static void name(void);                                                             \
    __attribute__((constructor)) static void enrol_##name(void) { enrol(#name, name); } \
    static void name(void)

void enrol(const char *name, void (*test)(void));
_Noreturn void fail(const char *file, int line, const char *claim);

/* This program, which is a worker process when given "worker"; and the plugin "valleys". */
extern const char *self, *plugin;

/* A config with `workers`, and the handlers "echo" and "hold". That one posts `holding`, and runs until cancelled. */
rootmesh_config *basic_config(size_t workers);
extern sem_t holding;
rootmesh_status echo(rootmesh_job *job, void *unused);
/* A destructor that adds one to an atomic_int. */
void count(void *counter);

/* Each of these frees what it is given. */
rootmesh_mesh *start(rootmesh_config *config);
void attach(rootmesh_config *config, const char *name, rootmesh_handler *handler);
bool yields(rootmesh_ticket *ticket, const char *result);
bool ends_as(rootmesh_ticket *ticket, rootmesh_status status, const char *words);
bool mentions(char *text, const char *words);

rootmesh_ticket *submit(rootmesh_mesh *mesh, const char *handler, const char *payload, const rootmesh_options *options);
uint64_t counter(rootmesh_mesh *mesh, const char *name);

#endif
