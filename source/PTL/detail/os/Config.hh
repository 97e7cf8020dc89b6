/// \file
/// The library's namespaces, and its export, inlining and thread-local storage macros.
#pragma once

#include <cstddef>

/// Exports a symbol from the shared libraries.
///
/// It is empty if `PTL_HIDDEN` is defined: a parent project that builds with hidden visibility gets
/// a private copy of PTL, which no other copy can interpose. Windows has only static libraries.
#if defined(PTL_HIDDEN) || defined(_WIN32)
#define PTL_API
#else
#define PTL_API __attribute__((visibility("default")))
#endif

/// Forces inlining.
#define PTL_INLINE inline __attribute__((always_inline))
/// Prevents inlining, which keeps a slow path out of its caller.
#define PTL_NOINLINE __attribute__((noinline))
/// Hints that `condition` is usually true.
#define PTL_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), true)
/// Hints that `condition` is usually false.
#define PTL_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), false)

/// Declares a trivial thread-local variable that other modules access.
///
/// `extern thread_local` costs a call on each access. With the initial-exec model, an access is one
/// load in any module. The static library cannot use that model: all thread-locals of a module that
/// contains it would compete for the small static TLS area that `dlopen` reserves.
/// Do not bind a reference to such a variable: GCC's UBSan can report it as a null pointer.
#ifdef PTL_SHARED
#define PTL_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) __thread
#else
#define PTL_THREAD_LOCAL __thread
#endif

/// The Parallel Tasking Library.
namespace PTL {

/// Holds the names that other implementations of PTL also define, so that one of those can be
/// loaded into the same process.
inline namespace v4 {
class ThreadPool;
}

namespace detail {
/// The alignment that prevents false sharing.
inline constexpr std::size_t cache_line_bytes = 64;
}  // namespace detail

}  // namespace PTL
