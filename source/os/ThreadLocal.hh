/// \file
/// Thread-local objects that have destructors.
///
/// The library cannot use `thread_local` for these. glibc takes the loader's lock to register a
/// destructor, so the workers of a pool that is created while a module loads would deadlock. MinGW
/// frees the storage of a thread's `thread_local` variables before it runs their destructors.
#pragma once

#include "PTL/detail/os/AllocationRetry.hh"
#include "os/DynamicLibrary.hh"

#include <memory>

namespace PTL::os {

/// Whether the destructors that run at thread exit always see the values that the thread stored in
/// `thread_local` variables. If not, they may see the initial values.
inline constexpr bool can_destructors_read_thread_locals = !is_windows;

/// Holds a reference to `object` until the calling thread exits. References are released in the
/// reverse order of registration.
PTL_API void register_thread_local(const std::shared_ptr<void>& object);

/// Returns the calling thread's `T`, which is created on first use and destroyed at thread exit.
/// It must not be requested after its destruction. Whether `exit` destroys it depends on the
/// system.
template <class T>
T& get_thread_local() {
    thread_local T* object = nullptr;
    if (PTL_UNLIKELY(!object)) {
        const auto created = std::allocate_shared<T>(detail::RetryingAllocator<T>());
        register_thread_local(created);
        object = created.get();
    }
    return *object;
}

/// Releases the calling thread's registered objects immediately.
void destroy_thread_locals() noexcept;

}  // namespace PTL::os
