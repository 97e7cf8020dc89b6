// Replaces `operator new` and `pthread_create` with versions that a `FaultInjector` can make fail.

#include "tests/harness/FaultInjector.hh"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <new>

// NOLINTBEGIN(misc-new-delete-overloads, readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t size_bytes, std::align_val_t alignment) {
    void* memory = nullptr;
    const std::size_t alignment_bytes =
        std::max(static_cast<std::size_t>(alignment), sizeof(void*));
    if (test::allocation_fault_injector.should_fail() ||
        posix_memalign(&memory, alignment_bytes, size_bytes) != 0)
        throw std::bad_alloc();
    return memory;
}

void* operator new(std::size_t size_bytes) {
    return operator new(size_bytes, std::align_val_t{alignof(std::max_align_t)});
}

void* operator new(std::size_t size_bytes, const std::nothrow_t& /*tag*/) noexcept {
    return std::malloc(size_bytes);
}

// The sanitizers' own `operator delete` would reject memory that their `operator new` did not
// return.
void operator delete(void* memory) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::size_t /*size_bytes*/) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::size_t /*size_bytes*/,
                     std::align_val_t /*alignment*/) noexcept {
    std::free(memory);
}

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*start_routine)(void*), void* argument) noexcept {
    static void* const sanitizer_interceptor = dlsym(RTLD_DEFAULT, "__interceptor_pthread_create");
    static void* const real_function =
        sanitizer_interceptor ? sanitizer_interceptor : dlsym(RTLD_NEXT, "pthread_create");
    if (test::thread_fault_injector.should_fail()) return EAGAIN;
    return reinterpret_cast<decltype(&pthread_create)>(real_function)(thread, attributes,
                                                                      start_routine, argument);
}
// NOLINTEND(misc-new-delete-overloads, readability-inconsistent-declaration-parameter-name)
