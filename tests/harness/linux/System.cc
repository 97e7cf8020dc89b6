#include "tests/harness/System.hh"

#include "tests/harness/Waiting.hh"

#include <gtest/gtest.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

namespace test {
namespace {

/// Returns the command that runs a cross-compiled program, or nothing in a native build.
std::vector<std::string> get_emulator_command() {
    std::istringstream words(PTL_TEST_EMULATOR);
    return {std::istream_iterator<std::string>(words), {}};
}

std::chrono::microseconds to_duration(timeval time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

}  // namespace

const char* const math_library_name = "libm.so.6";

void set_env(const char* name, const char* value) {
    setenv(name, value, 1);
}

void unset_env(const char* name) {
    unsetenv(name);
}

std::vector<std::string> get_thread_names() {
    std::vector<std::string> names;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
        std::getline(std::ifstream(thread.path() / "comm"), names.emplace_back());
    return names;
}

bool is_other_thread_runnable() {
    const std::string current_thread_id = std::to_string(gettid());
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
        if (thread.path().filename() == current_thread_id) continue;
        // The line is "id (name) state ...". It is empty if the thread has just exited.
        std::string line;
        std::getline(std::ifstream(thread.path() / "stat"), line);
        const std::size_t name_end = line.rfind(") ");
        if (name_end == std::string::npos || line[name_end + 2] != 'S') return true;
    }
    return false;
}

bool has_lowest_priority() {
    return getpriority(PRIO_PROCESS, static_cast<id_t>(gettid())) == 19;
}

CpuUsage get_cpu_usage() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return {.cpu_time = to_duration(usage.ru_utime) + to_duration(usage.ru_stime),
            .context_switch_count = usage.ru_nvcsw + usage.ru_nivcsw};
}

std::size_t get_heap_usage_bytes() {
    const struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

bool try_disable_heavy_fence() {
    // The filter returns EPERM for `membarrier`, and allows every other system call.
    std::array<sock_filter, 4> filter{{
        {.code = BPF_LD | BPF_W | BPF_ABS, .jt = 0, .jf = 0, .k = offsetof(seccomp_data, nr)},
        {.code = BPF_JMP | BPF_JEQ | BPF_K, .jt = 0, .jf = 1, .k = SYS_membarrier},
        {.code = BPF_RET | BPF_K, .jt = 0, .jf = 0, .k = SECCOMP_RET_ERRNO | EPERM},
        {.code = BPF_RET | BPF_K, .jt = 0, .jf = 0, .k = SECCOMP_RET_ALLOW},
    }};
    const sock_fprog program{.len = filter.size(), .filter = filter.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

void prepare_death_tests() {
    // A death test executes this program again, which a cross build must do through the emulator.
    std::vector<std::string> command = get_emulator_command();
    for (const std::string& argument : testing::internal::GetArgvs()) command.push_back(argument);
    testing::internal::SetInjectableArgvs(command);
}

bool is_running_under_qemu() {
    return !get_emulator_command().empty();
}

int run_in_forked_child(const std::function<void()>& body) {
    std::fflush(nullptr);
    const pid_t child_id = fork();
    if (child_id == 0) {
        alarm(static_cast<unsigned>(default_timeout.count()));
        body();
        std::exit(0);
    }
    int status = 0;
    waitpid(child_id, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void register_fork_child_handler(void (*handler)()) {
    pthread_atfork(nullptr, nullptr, handler);
}

void limit_address_space(std::size_t spare_bytes) {
    rlim_t page_count = 0;
    std::ifstream("/proc/self/statm") >> page_count;
    const rlim_t limit_bytes = (page_count * static_cast<rlim_t>(getpagesize())) + spare_bytes;
    const rlimit limit{.rlim_cur = limit_bytes, .rlim_max = limit_bytes};
    setrlimit(RLIMIT_AS, &limit);
}

}  // namespace test
