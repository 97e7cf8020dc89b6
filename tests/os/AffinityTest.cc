#include "os/Affinity.hh"

#include "tests/harness/Expectations.hh"
#include "tests/harness/Threads.hh"

#include <system_error>
#include <vector>

namespace test {
namespace {

namespace os = PTL::os;

TEST(Affinity, ThreadMaskChangesIndependentlyOfProcessMask) {
    const std::vector<int> process_cpus = os::get_process_affinity();
    run_on_threads(1, [&](int /*thread_index*/) {
        const std::vector<int> initial_cpus = os::get_thread_affinity();
        for (const int cpu : initial_cpus) {
            os::set_thread_affinity({cpu});
            EXPECT_THAT(os::get_thread_affinity(), ElementsAre(cpu));
            EXPECT_EQ(os::get_process_affinity(), process_cpus);
        }
        os::set_thread_affinity(initial_cpus);
        EXPECT_EQ(os::get_thread_affinity(), initial_cpus);
    });
}

TEST(Affinity, IgnoresNonexistentCpusAndRejectsEmptyMask) {
    run_on_threads(1, [](int /*thread_index*/) {
        const int cpu = os::get_thread_affinity().front();
        os::set_thread_affinity({-1, cpu, 100'000});
        EXPECT_THAT(os::get_thread_affinity(), ElementsAre(cpu));

        EXPECT_THROW(os::set_thread_affinity({}), std::system_error);
        EXPECT_THROW(os::set_thread_affinity({100'000}), std::system_error);
        EXPECT_THAT(os::get_thread_affinity(), ElementsAre(cpu));
    });
}

}  // namespace
}  // namespace test
