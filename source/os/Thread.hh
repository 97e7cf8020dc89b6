/// \file
/// Operating-system threads: creation, stack bounds, names and priorities.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <cstdint>
#include <functional>
#include <string>

namespace PTL::os {

/// A thread whose stack holds 10,000 levels of nested waits, or has the system's default size if
/// that is larger. Unlike with `std::thread`, the destructor detaches a thread that was not joined.
class Thread {
public:
    using Function = std::move_only_function<void()>;

    /// Starts a thread that calls `function`. Throws `std::system_error` if it cannot be created.
    explicit Thread(Function function);
    ~Thread();

    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;

    /// Joins the thread and returns true if it has exited, and otherwise returns false without
    /// blocking. The thread must not have been joined yet.
    bool try_join() noexcept;
    /// Blocks until the thread has exited. Does nothing if it has already been joined.
    void join() noexcept;

private:
    std::uintptr_t handle_ = 0;
    bool is_joined_ = false;
};

/// The address range of a thread's stack, which grows from `high` towards `low`.
struct StackBounds {
    std::uintptr_t low = 0;
    std::uintptr_t high = 0;
    /// The heap area to which AddressSanitizer moves the thread's local variables, or null.
    void* asan_fake_stack = nullptr;
};

/// Returns the bounds of the calling thread's stack, or an empty range if they are unknown.
StackBounds get_stack_bounds() noexcept;

/// Returns the calling thread's `StackBounds::asan_fake_stack`.
void* get_asan_fake_stack() noexcept;

/// Returns an address that can be compared with `StackBounds`. That is the address of `object`
/// itself, unless `object` is in `asan_fake_stack`; then it is the address of the real frame of its
/// function. `asan_fake_stack` must be null or belong to a thread that has not exited.
std::uintptr_t get_stack_position(const void* object, void* asan_fake_stack) noexcept;

/// Returns the operating system's id of the calling thread, as profilers show it.
std::uint32_t get_system_thread_id() noexcept;

/// Names the calling thread for debuggers and profilers. `name` is truncated to 15 bytes.
PTL_API void set_thread_name(const std::string& name) noexcept;

/// Sets the calling thread's nice value. A positive `nice_value` never raises the thread's
/// priority, which would require privileges. Throws `std::system_error` on failure.
void set_nice_value(int nice_value);

}  // namespace PTL::os
