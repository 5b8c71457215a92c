// A member of a cluster, on the NATS server that NATS_URL names.
#define ROOTMESH_CLUSTER
#include <cstdlib>
#include <rootmesh.hpp>

int main() {
    rootmesh::Config mesh;
    mesh.handler("greet", [](rootmesh::Job &job) { return "hello, " + std::string(job.payload()); });
    const rootmesh::Cluster member(rootmesh::ClusterConfig(std::getenv("NATS_URL"), "demo"), mesh);
    return member.submit("greet", "mesh").get() == "hello, mesh" ? 0 : 1;
}
