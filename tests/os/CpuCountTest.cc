#include "os/CpuCount.hh"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace test {
namespace {

/// Builds fake /proc and /sys trees in a temporary directory.
class CgroupQuota : public testing::Test {
protected:
    void TearDown() override { std::filesystem::remove_all(root_directory_); }

    void write_file(const std::string& path, const std::string& text) {
        std::filesystem::create_directories(
            std::filesystem::path(root_directory_ + path).parent_path());
        std::ofstream(root_directory_ + path) << text;
    }

    void mount_version_2(const std::string& cgroup_path) {
        write_file("/proc/self/mountinfo",
                   "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                   "30 21 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
        write_file("/proc/self/cgroup", "0::" + cgroup_path + "\n");
    }

    std::optional<std::size_t> find_quota() const {
        return PTL::os::find_cgroup_cpu_quota(root_directory_);
    }

private:
    std::string root_directory_ = testing::TempDir() + "ptl-cgroup-" + std::to_string(getpid());
};

TEST_F(CgroupQuota, IsAbsentWithoutCgroups) {
    EXPECT_EQ(find_quota(), std::nullopt);
}

TEST_F(CgroupQuota, IsAbsentWhenUnlimited) {
    mount_version_2("/job");
    write_file("/sys/fs/cgroup/job/cpu.max", "max 100000\n");
    EXPECT_EQ(find_quota(), std::nullopt);
}

TEST_F(CgroupQuota, RoundsUp) {
    mount_version_2("/");
    write_file("/sys/fs/cgroup/cpu.max", "250000 100000\n");
    EXPECT_EQ(find_quota(), 3U);
}

TEST_F(CgroupQuota, IsMinimumOverAncestors) {
    mount_version_2("/cluster/job/step");
    write_file("/sys/fs/cgroup/cluster/cpu.max", "1600000 100000\n");
    write_file("/sys/fs/cgroup/cluster/job/cpu.max", "400000 100000\n");
    write_file("/sys/fs/cgroup/cluster/job/step/cpu.max", "max 100000\n");
    write_file("/sys/fs/cgroup/cluster/other/cpu.max", "100000 100000\n");
    EXPECT_EQ(find_quota(), 4U);
}

TEST_F(CgroupQuota, ReadsVersion1InContainer) {
    write_file("/proc/self/mountinfo",
               "30 21 0:26 /box/1 /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
               "31 21 0:27 /box/1 /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n");
    write_file("/proc/self/cgroup", "5:cpuset:/box/1\n4:cpu,cpuacct:/box/1\n");
    write_file("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    write_file("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    EXPECT_EQ(find_quota(), 1U);
}

}  // namespace
}  // namespace test
