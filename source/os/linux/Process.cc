#include "os/Process.hh"

#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <functional>

namespace PTL::os {

std::string get_host_name() {
    utsname system_info{};
    uname(&system_info);
    return system_info.nodename;
}

std::uint64_t get_host_hash() {
    std::string boot_id;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id;
    return std::hash<std::string>()(get_host_name() + ' ' + boot_id);
}

std::int64_t get_process_id() noexcept {
    return getpid();
}

}  // namespace PTL::os
