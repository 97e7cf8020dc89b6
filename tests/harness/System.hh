/// \file
/// The operating-system functions that tests need. linux/ and windows/ implement them.
#pragma once

#include "os/DynamicLibrary.hh"

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace test {

/// Sets the environment variable `name`. On Windows, an empty `value` unsets it.
void set_env(const char* name, const char* value);
void unset_env(const char* name);

/// Returns the names of all threads of this process.
std::vector<std::string> get_thread_names();

inline constexpr bool can_read_thread_states = !PTL::os::is_windows;

/// Returns true if any other thread of this process is not asleep in the kernel.
/// Requires `can_read_thread_states`.
bool is_other_thread_runnable();

/// Returns true if the calling thread has the priority that corresponds to a nice value of 19.
bool has_lowest_priority();

/// The totals of all threads of this process since it started.
struct CpuUsage {
    std::chrono::microseconds cpu_time;
    long context_switch_count;  ///< Always 0 on Windows.
};
CpuUsage get_cpu_usage();

/// Returns the size of the memory that is currently allocated from `malloc`.
std::size_t get_heap_usage_bytes();

/// Makes `membarrier` fail in this process and its children, as some sandboxes do. Returns false if
/// the system cannot do that.
bool try_disable_heavy_fence();

/// Applies the workarounds that death tests need under an emulator. Call it after GoogleTest has
/// parsed its flags.
void prepare_death_tests();

/// The name of a system library that exports the C function `cos`.
extern const char* const math_library_name;

bool is_running_under_qemu();

inline constexpr bool can_fork = !PTL::os::is_windows;

/// Runs `body` in a forked child, which then calls `exit(0)`. Returns the child's exit status, or
/// -1 if a signal terminated it, as happens after `default_timeout`. Requires `can_fork`.
int run_in_forked_child(const std::function<void()>& body);

/// Registers `handler` to be called in each forked child. Requires `can_fork`.
void register_fork_child_handler(void (*handler)());

/// Returns false on Windows, and under qemu-user, which ignores the limit because it would also
/// apply to the emulator.
inline bool can_limit_address_space() {
    return !PTL::os::is_windows && !is_running_under_qemu();
}

/// Limits the address space to its current size plus `spare_bytes`.
/// Requires `can_limit_address_space()`.
void limit_address_space(std::size_t spare_bytes);

}  // namespace test
