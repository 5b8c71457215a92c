// A graph of small tasks, run three times.
#include <iostream>
#include <rootmesh.hpp>

int main() {
    int side = 0, area = 0, edge = 0;
    rootmesh::Graph graph;
    const auto grow = graph.add([&] { side++; });
    const auto square = graph.add([&] { area = side * side; }, {grow});
    const auto border = graph.add([&] { edge = 4 * side; }, {grow});
    graph.add([&] { std::cout << area << ' ' << edge << '\n'; }, {square, border});

    rootmesh::Mesh mesh;
    for (int round = 0; round < 3; round++) mesh.run(graph);
}
