// How the wrapper holds C handles, calls C, and passes its own objects through it.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_HANDLE_HPP
#define ROOTMESH_HANDLE_HPP

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "error.hpp"
#include "sanitizer.hpp"

// Defines a setter that can be chained. On a variable it returns that variable. On a temporary it returns the object by
// value, since a reference would dangle once the statement ends.
#define ROOTMESH_SETTER(Class, signature, call) \
    Class &signature & { return call, *this; }  \
    Class signature && { return call, std::move(*this); }

namespace rootmesh {

namespace detail {

template <class T, void (*Free)(T *)>
class Handle {
public:
    /// Takes over a handle from the C API.
    explicit Handle(T *handle) noexcept : handle_(handle) {}
    T *native() const noexcept { return handle_.get(); }

private:
    struct Deleter {
        void operator()(T *handle) const noexcept {
            publish();
            Free(handle);
            observe();
        }
    };
    std::unique_ptr<T, Deleter> handle_;
};

/// Calls a C function whose last argument takes its result.
template <class T, class Function, class... Arguments>
T fetch(Function function, Arguments... arguments) {
    T value{};
    publish();
    check(function(arguments..., &value));
    return value;
}

/// As fetch, but the status `absent` is no error.
template <class T, class Function, class... Arguments>
std::optional<T> fetch_unless(rootmesh_status absent, Function function, Arguments... arguments) {
    T value{};
    const rootmesh_status status = function(arguments..., &value);
    if (status == absent) return std::nullopt;
    check(status);
    return value;
}

template <class Function, class... Arguments>
std::string fetch_text(Function function, Arguments... arguments) {
    return Handle<char, rootmesh_string_free>(fetch<char *>(function, arguments...)).native();
}

/// Whether a wait has ended by what it waited for, and not by its time-out.
inline bool has_come(rootmesh_status status) {
    if (status != ROOTMESH_PENDING) check(status);
    observe();
    return status == ROOTMESH_OK;
}

/// User data: box makes it, unbox reads it, and destroy is its destructor.
template <class T>
void *box(T value) {
    void *data = new T(std::move(value));
    publish();
    return data;
}

template <class T>
T &unbox(void *data) noexcept {
    return *static_cast<T *>(data);
}

template <class T>
void destroy(void *data) noexcept {
    const Callback callback;
    delete static_cast<T *>(data);
}

/// Runs code whose exception has nobody to go to.
template <class Body>
void contain(Body body) noexcept {
    const Callback callback;
    try {
        body();
    } catch (...) {
    }
}

}  // namespace detail

}  // namespace rootmesh

#endif
