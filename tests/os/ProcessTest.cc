#include "os/Process.hh"

#include "tests/harness/ScopedEnvironment.hh"
#include "tests/harness/Subprocess.hh"

#include <PTL/GetEnv.hh>

#include <string>

namespace test {
namespace {

namespace os = PTL::os;

TEST(HostIdentity, IsEqualInAllProcessesOfHost) {
    const auto get_host_identity = [] {
        return os::get_host_name() + ' ' + std::to_string(os::get_host_hash());
    };
    const std::string process_id = std::to_string(os::get_process_id());
    // The new process executes this test from its start, and inherits these two variables.
    const std::string parent_host = PTL::GetEnv("PTL_TEST_HOST", get_host_identity());
    const std::string parent_process_id = PTL::GetEnv("PTL_TEST_PROCESS", process_id);
    const ScopedEnvironment environment{{"PTL_TEST_HOST", parent_host.c_str()},
                                        {"PTL_TEST_PROCESS", parent_process_id.c_str()}};
    PTL_RUN_IN_NEW_PROCESS([&] {
        EXPECT_NE(os::get_host_name(), "");
        EXPECT_EQ(get_host_identity(), parent_host);
        EXPECT_NE(process_id, parent_process_id);
    });
}

}  // namespace
}  // namespace test
