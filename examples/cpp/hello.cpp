// A named job, a typed one and one that throws, in a mesh whose leader dies.
#include <cctype>
#include <iostream>
#include <rootmesh.hpp>

int main() {
    using namespace std::chrono_literals;
    rootmesh::Mesh mesh(rootmesh::Config().workers(4).handler("upper", [](rootmesh::Job &job) {
        std::string text(job.payload());
        for (char &letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
        return text;
    }));

    auto named = mesh.submit("upper", "mesh", rootmesh::Options().deadline(1min));
    auto typed = mesh.submit([](int n) { return std::vector<int>{n, n * 7}; }, 6);
    auto failing = mesh.submit([] { return std::stoi("many"); });
    mesh.kill(mesh.wait_for_leader().node);

    std::cout << named.get() << '\n' << typed.get()[1] << '\n';
    try {
        failing.get();
    } catch (const std::invalid_argument &error) {
        std::cout << "not a number: " << error.what() << '\n';
    }
}
