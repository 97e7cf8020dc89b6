// The order of device selection, on simulated lists of devices.

#include "gpu/device/DeviceRanking.hh"

#include "tests/harness/Harness.hh"

namespace test {
namespace {

namespace gpu = PTL::gpu;
using PTL::detail::rank_devices;
using PTL::detail::SelectionHints;

/// `capability` is the compute capability without its decimal point.
gpu::DeviceInfo make_device_info(const char* name, int capability, int multiprocessor_count,
                                 std::size_t memory_gib, double gigabytes_per_second) {
    gpu::DeviceInfo info;
    info.name = name;
    info.compute_major = capability / 10;
    info.compute_minor = capability % 10;
    info.multiprocessor_count = multiprocessor_count;
    info.total_memory = memory_gib << 30;
    info.memory_bandwidth = gigabytes_per_second * 1e9;
    return info;
}

const gpu::DeviceInfo display_gpu = make_device_info("Display", 89, 24, 8, 270);
const gpu::DeviceInfo old_gpu = make_device_info("Old", 70, 80, 32, 900);
const gpu::DeviceInfo large_gpu = make_device_info("Large", 80, 108, 80, 2000);

std::vector<gpu::DeviceInfo> assign_ordinals(std::vector<gpu::DeviceInfo> devices) {
    for (int ordinal = 0; gpu::DeviceInfo& device : devices) device.ordinal = ordinal++;
    return devices;
}

SelectionHints make_rank_hints(int rank) {
    return {.local_rank = PTL::LocalRank{.rank = rank, .size = 0, .source = "LOCAL_RANK"}};
}

TEST(DeviceRanking, PrefersHighestBandwidthThenLowestOrdinal) {
    const auto devices = assign_ordinals({display_gpu, large_gpu, old_gpu, large_gpu});
    EXPECT_THAT(rank_devices(devices, {}, {}).candidates, ElementsAre(1, 3, 2, 0));
}

TEST(DeviceRanking, PrefersDiscreteDeviceUnlessIntegratedIsRequired) {
    gpu::DeviceInfo integrated_gpu = large_gpu;
    integrated_gpu.integrated = true;
    const auto devices = assign_ordinals({integrated_gpu, display_gpu});
    gpu::Requirements requirements;
    EXPECT_THAT(rank_devices(devices, requirements, {}).candidates, ElementsAre(1, 0));
    requirements.integrated = true;
    EXPECT_THAT(rank_devices(devices, requirements, {}).refusals,
                ElementsAre(HasSubstr("(Display) is discrete")));
    requirements.integrated = false;
    EXPECT_THAT(rank_devices(devices, requirements, {}).refusals,
                ElementsAre(HasSubstr("(Large) is integrated")));
}

TEST(DeviceRanking, ReportsUnmetRequirementOfEachDevice) {
    gpu::DeviceInfo prohibited_gpu = large_gpu;
    prohibited_gpu.compute_mode = gpu::ComputeMode::prohibited;
    const auto devices = assign_ordinals({display_gpu, old_gpu, prohibited_gpu, large_gpu});
    gpu::Requirements requirements;
    requirements.compute_major = 7;
    requirements.compute_minor = 5;
    requirements.total_memory = (std::size_t{8} << 30) + 1;
    const auto ranking = rank_devices(devices, requirements, {});
    EXPECT_THAT(ranking.candidates, ElementsAre(3));
    EXPECT_THAT(
        ranking.refusals,
        ElementsAre("device 0 (Display) has 8192 MiB of memory, less than the required 8193 MiB",
                    "device 1 (Old) has compute capability 7.0, less than the required 7.5",
                    "device 2 (Large) has compute mode \"prohibited\""));
}

TEST(DeviceRanking, AssignsLocalRanksRoundRobinRegardlessOfAttributes) {
    const auto devices = assign_ordinals({display_gpu, large_gpu, old_gpu});
    EXPECT_THAT(rank_devices(devices, {}, make_rank_hints(0)).candidates, ElementsAre(0, 1, 2));
    EXPECT_THAT(rank_devices(devices, {}, make_rank_hints(2)).candidates, ElementsAre(2, 0, 1));
    EXPECT_THAT(rank_devices(devices, {}, make_rank_hints(4)).candidates, ElementsAre(1, 2, 0));
}

TEST(DeviceRanking, AssignsLocalRanksOnlyAmongSuitableDevices) {
    const auto devices = assign_ordinals({display_gpu, large_gpu, large_gpu});
    gpu::Requirements requirements;
    const auto get_candidates = [&](int rank) {
        return rank_devices(devices, requirements, make_rank_hints(rank)).candidates;
    };
    requirements.total_memory = std::size_t{16} << 30;
    EXPECT_THAT(get_candidates(0), ElementsAre(1, 2));
    EXPECT_THAT(get_candidates(1), ElementsAre(2, 1));
    requirements.compute_major = 99;
    EXPECT_THAT(get_candidates(1), ElementsAre());
}

TEST(DeviceRanking, ExplicitOrdinalHasNoFallback) {
    const auto devices = assign_ordinals({large_gpu, old_gpu});
    gpu::Requirements requirements;
    const auto rank_with_ordinal = [&](int ordinal) {
        return rank_devices(devices, requirements,
                            {.ordinal = ordinal, .ordinal_source = "CUDA_DEVICE"});
    };
    EXPECT_THAT(rank_with_ordinal(1).candidates, ElementsAre(1));
    EXPECT_THAT(rank_with_ordinal(2).refusals,
                ElementsAre("there is no device 2; the visible devices are 0 to 1"));
    requirements.compute_major = 8;
    EXPECT_THAT(rank_with_ordinal(1).candidates, ElementsAre());
    EXPECT_THAT(rank_with_ordinal(1).refusals,
                ElementsAre(HasSubstr("device 1 (Old) has compute")));
}

}  // namespace
}  // namespace test
