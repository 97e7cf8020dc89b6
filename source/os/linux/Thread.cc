#include "os/Thread.hh"

#include "PTL/detail/os/Assert.hh"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

// These weak symbols are null unless some part of the program was built with AddressSanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) void* __asan_get_current_fake_stack();
extern "C" __attribute__((weak, visibility("default"))) void* __asan_addr_is_in_fake_stack(
    void* fake_stack, void* address, void** begin, void** end);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace PTL::os {
namespace {

/// A stack occupies only address space until it is used. glibc caches up to 40 MiB of stacks, so at
/// this size a pool of two workers reuses both, and starts a third faster.
constexpr std::size_t min_stack_bytes = std::size_t{19} << 20;

/// The thread's entry point. It takes ownership of `function`, a `Thread::Function`.
void* run_thread_function(void* function) {
    (*std::unique_ptr<Thread::Function>(static_cast<Thread::Function*>(function)))();
    return nullptr;
}

pthread_t to_pthread(std::uintptr_t handle) noexcept {
    return reinterpret_cast<pthread_t>(handle);  // Some C libraries define it as a pointer.
}

}  // namespace

Thread::Thread(Function function) {
    auto* const heap_function = new Function(std::move(function));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    std::size_t default_stack_bytes = 0;
    pthread_attr_getstacksize(&attributes, &default_stack_bytes);
    pthread_attr_setstacksize(&attributes, std::max(default_stack_bytes, min_stack_bytes));
    pthread_t thread{};
    const int error = pthread_create(&thread, &attributes, run_thread_function, heap_function);
    pthread_attr_destroy(&attributes);
    handle_ = reinterpret_cast<std::uintptr_t>(thread);
    if (error == 0) return;
    delete heap_function;
    throw std::system_error(error, std::generic_category());
}

Thread::~Thread() {
    if (!is_joined_) pthread_detach(to_pthread(handle_));
}

bool Thread::try_join() noexcept {
    PTL_ASSERT(!is_joined_);
    is_joined_ = pthread_tryjoin_np(to_pthread(handle_), nullptr) == 0;
    return is_joined_;
}

void Thread::join() noexcept {
    if (!is_joined_) pthread_join(to_pthread(handle_), nullptr);
    is_joined_ = true;
}

StackBounds get_stack_bounds() noexcept {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
    void* stack = nullptr;
    std::size_t stack_bytes = 0;
    pthread_attr_getstack(&attributes, &stack, &stack_bytes);
    pthread_attr_destroy(&attributes);
    const auto low = reinterpret_cast<std::uintptr_t>(stack);
    return {.low = low, .high = low + stack_bytes, .asan_fake_stack = get_asan_fake_stack()};
}

void* get_asan_fake_stack() noexcept {
    return __asan_get_current_fake_stack ? __asan_get_current_fake_stack() : nullptr;
}

std::uintptr_t get_stack_position(const void* object, void* asan_fake_stack) noexcept {
    if (asan_fake_stack) {
        const void* const real_frame = __asan_addr_is_in_fake_stack(
            asan_fake_stack, const_cast<void*>(object), nullptr, nullptr);
        if (real_frame) return reinterpret_cast<std::uintptr_t>(real_frame);
    }
    return reinterpret_cast<std::uintptr_t>(object);
}

std::uint32_t get_system_thread_id() noexcept {
    return static_cast<std::uint32_t>(gettid());
}

void set_thread_name(const std::string& name) noexcept {
    prctl(PR_SET_NAME, name.c_str());
}

void set_nice_value(int nice_value) {
    const auto thread_id = static_cast<id_t>(gettid());
    if (nice_value > 0 && getpriority(PRIO_PROCESS, thread_id) >= nice_value) return;
    if (setpriority(PRIO_PROCESS, thread_id, nice_value) == 0) return;
    const int error = errno;
    throw std::system_error(error, std::generic_category(),
                            "cannot set the thread's priority to " + std::to_string(nice_value));
}

}  // namespace PTL::os
