// An event loop over jobs in a worker process. This program is both host and worker.
#ifdef _WIN32
#include <winsock2.h> // Link ws2_32 too.
#define poll WSAPoll
#else
#include <poll.h>
#endif

#include <iostream>
#include <rootmesh.hpp>

int main(int argc, char **argv) {
    using namespace rootmesh;
    if (argc > 1) {
        worker_main([](Job &job) { return std::to_string(job.payload().size()); });
        return 0;
    }

    Mesh mesh(Config().handler("length", Handler::process({argv[0], "--worker"})));
    auto tickets = mesh.submit_batch("length", {"a", "bcd"});
    Queue finished;
    for (std::size_t tag = 0; tag < tickets.size(); tag++) finished.watch(tickets[tag], tag);

    for (std::size_t left = tickets.size(); left > 0;) {
        pollfd entry{static_cast<decltype(pollfd::fd)>(finished.fd()), POLLIN, 0};
        poll(&entry, 1, -1);
        for (; auto tag = finished.next(); left--) std::cout << *tag << ": " << tickets[*tag].get() << '\n';
    }
}
