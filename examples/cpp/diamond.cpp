// Steps that fork and join, and a group.
#include <iostream>
#include <rootmesh.hpp>

int main() {
    using namespace rootmesh;
    Mesh mesh;
    auto text = mesh.submit([] { return std::string("root and leaf"); }).share();
    auto size = text.then([](const std::string &all) { return all.size(); });
    auto first = text.then([](const std::string &all) { return all.substr(0, all.find(' ')); });
    auto line = when_all(std::move(first), std::move(size)).then([](const std::string &word, std::size_t letters) {
        return word + ": " + std::to_string(letters);
    });
    std::cout << line.get() << '\n';

    Group group = mesh.group();
    for (int n = 0; n < 10; n++) mesh.submit([](int side) { return side * side; }, Options().group(group), n);
    std::cout << group.wait().succeeded << " squares\n";
}
