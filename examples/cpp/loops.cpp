// Parallel loops over borrowed data.
#include <cmath>
#include <iostream>
#include <rootmesh.hpp>

int main() {
    rootmesh::Mesh mesh;
    std::vector<double> roots(1'000'000);
    mesh.parallel_for(0, roots.size(), [&](std::size_t at) { roots[at] = std::sqrt(static_cast<double>(at)); });
    std::cout << mesh.parallel_reduce(0, roots.size(), 0.0, [&](std::size_t at) { return roots[at]; }) << '\n';
}
