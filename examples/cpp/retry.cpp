// A job fails into a SQLite file, and a later mesh retries it.
#include <iostream>
#include <rootmesh.hpp>

int main() {
    using namespace rootmesh;
    {
        Mesh mesh(Config().store("mail.db").handler("mail", [](Job &) { throw std::runtime_error("no route"); }));
        mesh.submit("mail", "hello").wait();
    }
    Mesh mesh(Config().store("mail.db").handler("mail", [](Job &job) { return "sent " + std::string(job.payload()); }));
    for (const StoredJob &job : mesh.jobs(Filter().state(JobState::failed)).jobs) {
        std::cout << job.error->what() << ", then " << mesh.collect(mesh.retry(job.id)).get() << '\n';
    }
}
