// What the tests of the C++ wrapper as a thread pool share. A failed check ends the program.
#ifndef SUPPORT_HPP
#define SUPPORT_HPP

#undef NDEBUG
#include <cassert>
#include <rootmesh.hpp>
#include <thread>

using namespace rootmesh;
using namespace std::chrono_literals;

/// Defines a test, which main runs.
#define TEST(name)                                          \
    static void name();                                     \
    static const bool enrolled_##name = enrol(#name, name); \
    static void name()

bool enrol(const char *name, void (*test)());

/// What `body` throws, if that is a `Thrown`.
template <class Thrown, class Body>
std::optional<Thrown> caught(Body body) {
    try {
        body();
    } catch (const Thrown &thrown) {
        return thrown;
    }
    return std::nullopt;
}

template <class Body>
bool throws(rootmesh_status status, std::string_view words, Body body) {
    const std::optional<Error> error = caught<Error>(body);
    return error && error->status() == status && std::string_view(error->what()).find(words) != std::string_view::npos;
}

struct ParseError {
    int line;
};

/// Happens once. Its copies are the same signal.
class Signal {
public:
    void raise() const { promise_->set_value(); }
    void wait() const { assert(raised_.wait_for(60s) == std::future_status::ready); }

private:
    std::shared_ptr<std::promise<void>> promise_ = std::make_shared<std::promise<void>>();
    std::shared_future<void> raised_ = promise_->get_future();
};

/// A job that returns `value` once `go` is raised.
template <class T>
Ticket<T> held(const Mesh &mesh, const Signal &go, T value) {
    return mesh.submit([go, value] { return go.wait(), value; });
}

#endif
