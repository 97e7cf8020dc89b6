// CPU pinning near a device, with the simulated backend and a fake NVML.

#include "os/Affinity.hh"
#include "tests/gpu/support/FakeNvml.hh"
#include "tests/gpu/support/GpuTest.hh"

namespace test {
namespace {

using PTL::os::get_thread_affinity;
using PTL::os::set_thread_affinity;

/// Each device is near one CPU that the process may use, and one CPU that does not exist.
class Nvml : public testing::Test {
protected:
    void SetUp() override {
        if (cpus.size() < 2) GTEST_SKIP() << "there is only one CPU";
        nvml::set_cpus("0000:00:00.0", {cpus.front(), 8190});
        nvml::set_cpus("0000:01:00.0", {cpus.back(), 8191});
    }
    void TearDown() override { set_thread_affinity(cpus); }

    const std::vector<int> cpus = get_thread_affinity();
};

TEST_F(Nvml, PinNearSwitchesDevicesAndUnpinRestoresAffinity) {
    EXPECT_THAT(gpu::cpus_near(1), ElementsAre(cpus.back(), 8191));
    EXPECT_TRUE(gpu::pin_near(0));
    EXPECT_THAT(get_thread_affinity(), ElementsAre(cpus.front()));
    EXPECT_TRUE(gpu::pin_near(1));
    EXPECT_THAT(get_thread_affinity(), ElementsAre(cpus.back()));
    gpu::unpin();
    EXPECT_EQ(get_thread_affinity(), cpus);
}

TEST_F(Nvml, PinNearNeverWidensInheritedAffinity) {
    set_thread_affinity({cpus.front()});
    EXPECT_FALSE(gpu::pin_near(1));
    EXPECT_TRUE(gpu::pin_near(0));
    gpu::unpin();
    EXPECT_THAT(get_thread_affinity(), ElementsAre(cpus.front()));
}

TEST_F(Nvml, UnpinPreservesAffinitySetByOtherCode) {
    gpu::pin_near(0);
    set_thread_affinity({cpus.back()});
    gpu::unpin();
    EXPECT_THAT(get_thread_affinity(), ElementsAre(cpus.back()));
}

TEST_F(Nvml, BindWorkersPinsEachWorkerNearItsDevice) {
    PTL::ThreadPool pool(1);
    gpu::bind_workers(pool, {0, 1}, gpu::Cpus::near_device);
    pool.resize(4);
    pool.execute_on_all_threads([this] {
        EXPECT_THAT(get_thread_affinity(),
                    ElementsAre(gpu::this_device() == 0 ? cpus.front() : cpus.back()));
    });
    gpu::bind_workers(pool, 0);
    pool.execute_on_all_threads([this] { EXPECT_EQ(get_thread_affinity(), cpus); });
}

TEST_F(Nvml, InitFailureDisablesOnlyPinning) {
    PTL_RUN_IN_NEW_PROCESS([this] {
        nvml::inject_init_failure();
        EXPECT_THAT(gpu::cpus_near(0), ElementsAre());
        PTL::ThreadPool pool(1);
        gpu::bind_workers(pool, 1, gpu::Cpus::near_device);
        EXPECT_EQ(run_on_pool(pool, gpu::this_device), 1);
        EXPECT_EQ(run_on_pool(pool, get_thread_affinity), cpus);
    });
}

}  // namespace
}  // namespace test
