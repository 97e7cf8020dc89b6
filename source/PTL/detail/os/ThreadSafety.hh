/// \file
/// Annotations for Clang's thread-safety analysis (`-Wthread-safety`). With other compilers they
/// expand to nothing.
#pragma once

#if defined(__clang__) && !defined(__CUDACC__)
#define PTL_THREAD_SAFETY_ATTRIBUTE(...) __attribute__((__VA_ARGS__))
#else
#define PTL_THREAD_SAFETY_ATTRIBUTE(...)
#endif

/// Marks a class as a lock: `class PTL_CAPABILITY SpinLock`.
#define PTL_CAPABILITY PTL_THREAD_SAFETY_ATTRIBUTE(capability("mutex"))
/// Marks a class whose constructor acquires a lock and whose destructor releases it.
#define PTL_SCOPED_CAPABILITY PTL_THREAD_SAFETY_ATTRIBUTE(scoped_lockable)

/// The data member may be accessed only while `lock` is held.
#define PTL_GUARDED_BY(lock) PTL_THREAD_SAFETY_ATTRIBUTE(guarded_by(lock))
/// The caller must hold the given locks.
#define PTL_REQUIRES(...) PTL_THREAD_SAFETY_ATTRIBUTE(requires_capability(__VA_ARGS__))
/// The caller must not hold the given locks.
#define PTL_EXCLUDES(...) PTL_THREAD_SAFETY_ATTRIBUTE(locks_excluded(__VA_ARGS__))

/// The function acquires the given locks, or `*this` if there is no argument.
#define PTL_ACQUIRE(...) PTL_THREAD_SAFETY_ATTRIBUTE(acquire_capability(__VA_ARGS__))
/// The function releases the given locks, or `*this` if there is no argument.
#define PTL_RELEASE(...) PTL_THREAD_SAFETY_ATTRIBUTE(release_capability(__VA_ARGS__))
/// The function has acquired the lock if it returns the first argument. The lock is the second
/// argument, or `*this` if there is none.
#define PTL_TRY_ACQUIRE(...) PTL_THREAD_SAFETY_ATTRIBUTE(try_acquire_capability(__VA_ARGS__))
/// After a call of the function, the analysis assumes that the given lock (or `*this`) is held.
#define PTL_ASSERT_CAPABILITY(...) PTL_THREAD_SAFETY_ATTRIBUTE(assert_capability(__VA_ARGS__))

/// Excludes the function's body from the analysis.
#define PTL_NO_THREAD_SAFETY_ANALYSIS PTL_THREAD_SAFETY_ATTRIBUTE(no_thread_safety_analysis)
