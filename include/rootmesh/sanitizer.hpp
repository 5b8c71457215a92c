// ThreadSanitizer cannot see the library's locks and atomics, so the wrapper tells it where threads meet in there.
// A part of rootmesh.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROOTMESH_SANITIZER_HPP
#define ROOTMESH_SANITIZER_HPP

#if defined(__SANITIZE_THREAD__)
#define ROOTMESH_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define ROOTMESH_THREAD_SANITIZER
#endif
#endif

#ifdef ROOTMESH_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace rootmesh::detail {

// What a thread did before `publish` is ordered before what any does after a later `observe`. That is more order than
// the library gives: a race between jobs that overlap is found, and one between jobs that happen not to is missed.
#ifdef ROOTMESH_THREAD_SANITIZER
inline char meeting_point;
inline void publish() noexcept { __tsan_release(&meeting_point); }
inline void observe() noexcept { __tsan_acquire(&meeting_point); }
#else
inline void publish() noexcept {}
inline void observe() noexcept {}
#endif

/// Spans code that the library calls.
struct Callback {
    Callback() noexcept { observe(); }
    ~Callback() { publish(); }
};

}  // namespace rootmesh::detail

#undef ROOTMESH_THREAD_SANITIZER

#endif
