#include "tests/harness/System.hh"

#include <malloc.h>
#include <windows.h>
// This needs windows.h before it.
#include <tlhelp32.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

namespace test {
namespace {

/// Returns an empty string if the thread has exited.
std::string get_thread_name(DWORD thread_id) {
    std::array<char, 256> name{};
    auto* const thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread_id);
    if (!thread) return "";
    PWSTR wide_name = nullptr;
    if (SUCCEEDED(GetThreadDescription(thread, &wide_name))) {
        WideCharToMultiByte(CP_UTF8, 0, wide_name, -1, name.data(), name.size() - 1, nullptr,
                            nullptr);
        LocalFree(wide_name);
    }
    CloseHandle(thread);
    return name.data();
}

std::chrono::microseconds to_duration(FILETIME time) {
    const std::int64_t ticks = (std::int64_t{time.dwHighDateTime} << 32) + time.dwLowDateTime;
    return std::chrono::microseconds(ticks / 10);
}

HANDLE get_malloc_heap() {
    return reinterpret_cast<HANDLE>(_get_heap_handle());  // NOLINT(performance-no-int-to-ptr)
}

[[noreturn]] void throw_unsupported(const std::string& feature) {
    throw std::logic_error("Windows has no " + feature + "; skip this test there");
}

}  // namespace

const char* const math_library_name = "ucrtbase.dll";

void set_env(const char* name, const char* value) {
    _putenv_s(name, value);
}

void unset_env(const char* name) {
    _putenv_s(name, "");
}

std::vector<std::string> get_thread_names() {
    std::vector<std::string> names;
    auto* const snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 thread{};
    thread.dwSize = sizeof thread;
    for (BOOL has_entry = Thread32First(snapshot, &thread); has_entry;
         has_entry = Thread32Next(snapshot, &thread)) {
        if (thread.th32OwnerProcessID == GetCurrentProcessId())
            names.push_back(get_thread_name(thread.th32ThreadID));
    }
    CloseHandle(snapshot);
    return names;
}

bool is_other_thread_runnable() {
    throw_unsupported("documented thread states");
}

bool has_lowest_priority() {
    return GetThreadPriority(GetCurrentThread()) == THREAD_PRIORITY_LOWEST;
}

CpuUsage get_cpu_usage() {
    FILETIME unused{};
    FILETIME kernel_time{};
    FILETIME user_time{};
    GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel_time, &user_time);
    return {.cpu_time = to_duration(kernel_time) + to_duration(user_time),
            .context_switch_count = 0};
}

std::size_t get_heap_usage_bytes() {
    auto* const heap = get_malloc_heap();
    std::size_t usage_bytes = 0;
    HeapLock(heap);
    for (PROCESS_HEAP_ENTRY entry{}; HeapWalk(heap, &entry);) {
        if (entry.wFlags & PROCESS_HEAP_ENTRY_BUSY) usage_bytes += entry.cbData + entry.cbOverhead;
    }
    HeapUnlock(heap);
    return usage_bytes;
}

bool try_disable_heavy_fence() {
    return false;
}

void prepare_death_tests() {
    // At exit, Wine 8 may terminate a thread inside `malloc`, and then wait forever for the heap's
    // lock. Taking the lock first prevents that.
    std::atexit([] { HeapLock(get_malloc_heap()); });
}

bool is_running_under_qemu() {
    return false;
}

int run_in_forked_child(const std::function<void()>& /*body*/) {
    throw_unsupported("fork");
}

void register_fork_child_handler(void (* /*handler*/)()) {
    throw_unsupported("fork");
}

void limit_address_space(std::size_t /*spare_bytes*/) {
    throw_unsupported("limit on the address space");
}

}  // namespace test
