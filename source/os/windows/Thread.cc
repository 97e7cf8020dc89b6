#include "os/Thread.hh"

#include "PTL/detail/os/Assert.hh"
#include "os/Fork.hh"

#include <process.h>
#include <pthread.h>
#include <windows.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <memory>
#include <system_error>

namespace PTL::os {
namespace {

/// A stack occupies only address space until it is used.
constexpr std::size_t min_stack_bytes = std::size_t{32} << 20;

/// The thread's entry point. It takes ownership of `function`, a `Thread::Function`.
unsigned WINAPI run_thread_function(void* function) {
    (*std::unique_ptr<Thread::Function>(static_cast<Thread::Function*>(function)))();
    // Without these calls, winpthreads cleans up later and takes its own lock inside the loader's.
    // An exiting `std::thread` that has thread-locals to destroy takes them in the opposite order.
    pthread_detach(pthread_self());
    pthread_exit(nullptr);
    return 0;
}

HANDLE to_native_handle(std::uintptr_t handle) noexcept {
    return reinterpret_cast<HANDLE>(handle);  // NOLINT(performance-no-int-to-ptr)
}

/// Returns the stack size in the header of the executable.
std::size_t get_default_stack_bytes() noexcept {
    const auto* const image = reinterpret_cast<const std::byte*>(GetModuleHandleW(nullptr));
    const LONG offset = reinterpret_cast<const IMAGE_DOS_HEADER*>(image)->e_lfanew;
    const auto* const headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(image + offset);
    return headers->OptionalHeader.SizeOfStackReserve;
}

int to_thread_priority(int nice_value) noexcept {
    if (nice_value <= -10) return THREAD_PRIORITY_HIGHEST;
    if (nice_value < 0) return THREAD_PRIORITY_ABOVE_NORMAL;
    if (nice_value == 0) return THREAD_PRIORITY_NORMAL;
    return nice_value < 10 ? THREAD_PRIORITY_BELOW_NORMAL : THREAD_PRIORITY_LOWEST;
}

}  // namespace

Thread::Thread(Function function) {
    // During process shutdown, Windows never runs a new thread. See Fork.cc.
    if (get_fork_generation() != 0) throw std::system_error(EPERM, std::generic_category());
    const std::size_t stack_bytes = std::max(get_default_stack_bytes(), min_stack_bytes);
    if (stack_bytes > UINT_MAX) throw std::system_error(EINVAL, std::generic_category());

    auto* const heap_function = new Function(std::move(function));
    handle_ = _beginthreadex(nullptr, static_cast<unsigned>(stack_bytes), run_thread_function,
                             heap_function, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
    if (handle_ != 0) return;
    const int error = errno;
    delete heap_function;
    throw std::system_error(error, std::generic_category());
}

Thread::~Thread() {
    CloseHandle(to_native_handle(handle_));
}

bool Thread::try_join() noexcept {
    PTL_ASSERT(!is_joined_);
    is_joined_ = WaitForSingleObject(to_native_handle(handle_), 0) == WAIT_OBJECT_0;
    return is_joined_;
}

void Thread::join() noexcept {
    if (!is_joined_) WaitForSingleObject(to_native_handle(handle_), INFINITE);
    is_joined_ = true;
}

StackBounds get_stack_bounds() noexcept {
    ULONG_PTR low = 0;
    ULONG_PTR high = 0;
    GetCurrentThreadStackLimits(&low, &high);
    return {.low = low, .high = high};
}

void* get_asan_fake_stack() noexcept {
    return nullptr;
}

std::uintptr_t get_stack_position(const void* object, void* /*asan_fake_stack*/) noexcept {
    return reinterpret_cast<std::uintptr_t>(object);
}

std::uint32_t get_system_thread_id() noexcept {
    return GetCurrentThreadId();
}

void set_thread_name(const std::string& name) noexcept {
    constexpr std::size_t max_length = 15;
    std::array<wchar_t, max_length + 1> wide_name{};
    const auto length = static_cast<int>(std::min(name.size(), max_length));
    MultiByteToWideChar(CP_UTF8, 0, name.data(), length, wide_name.data(), length);
    SetThreadDescription(GetCurrentThread(), wide_name.data());
}

void set_nice_value(int nice_value) {
    const int priority = to_thread_priority(nice_value);
    if (nice_value > 0 && GetThreadPriority(GetCurrentThread()) <= priority) return;
    if (SetThreadPriority(GetCurrentThread(), priority)) return;
    const auto error = static_cast<int>(GetLastError());
    throw std::system_error(error, std::system_category(),
                            "cannot set the thread's priority to " + std::to_string(nice_value));
}

}  // namespace PTL::os
