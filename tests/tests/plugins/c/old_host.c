/* Loads the plugin named by its argument as a host of the first release would, and prints what it is offered. */
#include <dlfcn.h>
#include <rootmesh_plugin.h>
#include <stdio.h>
#include <string.h>

static bool log_enabled(uint32_t level) { return level == 0; }

static void log_line(uint32_t level, const char *text) { printf("%u %s\n", level, text); }

int main(int count, char **arguments) {
    static const rootmesh_plugin_host host = {.size = sizeof host, .log_enabled = log_enabled, .log = log_line};
    const rootmesh_plugin_table *(*enter)(const rootmesh_plugin_host *);
    void *library = count == 2 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    void *symbol = library ? dlsym(library, "rootmesh_plugin_v1") : NULL;
    if (!symbol) return 1;
    memcpy(&enter, &symbol, sizeof enter);
    const rootmesh_plugin_table *table = enter(&host);
    fputs(table->refusal ? table->refusal : table->algorithms[0]->name, stdout);
    return 0;
}
