#include "os/LockedFile.hh"

#include "os/Process.hh"

#include <gtest/gtest.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string>

namespace test {
namespace {

TEST(LockedFile, RejectsSecondWriterUntilFirstCloses) {
    const std::string path =
        testing::TempDir() + "ptl-locked-" + std::to_string(PTL::os::get_process_id());
    std::FILE* const first = PTL::os::open_exclusive(path);
    ASSERT_NE(first, nullptr);
    std::fputs("data", first);
    std::fflush(first);

    const std::FILE* const rejected = PTL::os::open_exclusive(path);
    EXPECT_EQ(errno, EBUSY);
    EXPECT_EQ(rejected, nullptr);
    std::fclose(first);
    EXPECT_EQ(std::filesystem::file_size(path), 4U);

    std::FILE* const second = PTL::os::open_exclusive(path);
    ASSERT_NE(second, nullptr);
    std::fclose(second);
    EXPECT_EQ(std::filesystem::file_size(path), 0U);
    std::filesystem::remove(path);
}

}  // namespace
}  // namespace test
