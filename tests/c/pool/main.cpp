// Runs the tests of the C++ wrapper as a thread pool: all, or those whose names hold the argument.
#include <cstdio>

#include "support.hpp"

static auto &tests() {
    static std::vector<std::pair<std::string, void (*)()>> all;
    return all;
}

bool enrol(const char *name, void (*test)()) { return tests().emplace_back(name, test), true; }

int main(int argc, char **argv) {
    int ran = 0;
    for (const auto &[name, test] : tests()) {
        if (argc > 1 && name.find(argv[1]) == std::string::npos) continue;
        std::fprintf(stderr, "test %s\n", name.c_str());
        test();
        ran++;
    }
    return ran > 0 ? 0 : 1;
}
