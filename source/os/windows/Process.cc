#include "os/Process.hh"

#include <windows.h>

#include <array>
#include <functional>

namespace PTL::os {

std::string get_host_name() {
    std::array<char, 256> name{};
    auto size_bytes = static_cast<DWORD>(name.size());
    GetComputerNameExA(ComputerNamePhysicalDnsHostname, name.data(), &size_bytes);
    return name.data();
}

std::uint64_t get_host_hash() {
    std::array<char, 64> machine_guid{};
    auto size_bytes = static_cast<DWORD>(machine_guid.size());
    RegGetValueA(HKEY_LOCAL_MACHINE, R"(SOFTWARE\Microsoft\Cryptography)", "MachineGuid",
                 RRF_RT_REG_SZ, nullptr, machine_guid.data(), &size_bytes);
    return std::hash<std::string>()(get_host_name() + ' ' + machine_guid.data());
}

std::int64_t get_process_id() noexcept {
    return GetCurrentProcessId();
}

}  // namespace PTL::os
