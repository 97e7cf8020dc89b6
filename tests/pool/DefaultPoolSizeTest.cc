#include "os/Affinity.hh"
#include "pool/DefaultPoolSize.hh"
#include "tests/harness/Harness.hh"

#include <stdexcept>

namespace test {
namespace {

using PTL::ThreadPool;

class DefaultPoolSize : public testing::Test {
protected:
    void SetUp() override { unset_env("PTL_NUM_THREADS"); }
    void TearDown() override {
        unset_env("PTL_NUM_THREADS");
        ThreadPool::set_default_size(0);
    }

    /// Sets PTL_NUM_THREADS to `value`, and returns the size of a default-constructed pool.
    static std::size_t get_size_with_variable(const char* value) {
        set_env("PTL_NUM_THREADS", value);
        return ThreadPool().size();
    }
};

TEST_F(DefaultPoolSize, AcceptsWhitespaceSignAndLeadingZeroInVariable) {
    for (const char* value : {"3", " 3 ", "3\r", "\t3\n", "+3", "03"})
        EXPECT_EQ(get_size_with_variable(value), 3U);
}

TEST_F(DefaultPoolSize, TreatsEmptyVariableAsUnset) {
    const std::size_t expected_size = ThreadPool::get_default_size();
    EXPECT_EQ(get_size_with_variable(""), expected_size);
    EXPECT_EQ(get_size_with_variable("  "), expected_size);
}

TEST_F(DefaultPoolSize, ThrowsWithNameAndValueOfInvalidVariable) {
    for (const char* value :
         {"0", "-2", "four", "4x", "2.5", "1 2", "+", "4097", "99999999999999999999"}) {
        const std::string expected_text = "PTL_NUM_THREADS is \"" + std::string(value) + '"';
        EXPECT_THAT([value] { get_size_with_variable(value); },
                    throws_with_message<std::invalid_argument>(expected_text));
    }
}

TEST_F(DefaultPoolSize, IsNotReadForPoolWithExplicitSize) {
    set_env("PTL_NUM_THREADS", "invalid");
    EXPECT_EQ(ThreadPool(2).size(), 2U);
}

TEST_F(DefaultPoolSize, SetDefaultSizeOverridesVariable) {
    ThreadPool::set_default_size(5);
    EXPECT_EQ(get_size_with_variable("3"), 5U);
    EXPECT_THAT([] { ThreadPool::set_default_size(5000); },
                throws_with_message<std::invalid_argument>("5000"));
}

TEST_F(DefaultPoolSize, IsLimitedByAffinityMask) {
    run_on_threads(1, [](int /*thread_index*/) {
        PTL::os::set_thread_affinity({PTL::os::get_thread_affinity().front()});
        EXPECT_EQ(ThreadPool::get_default_size(), 1U);
    });
}

TEST_F(DefaultPoolSize, ReasonNamesSettingInEffect) {
    set_env("PTL_NUM_THREADS", "3");
    EXPECT_THAT(PTL::detail::compute_default_pool_size().reason, HasSubstr("PTL_NUM_THREADS"));
    ThreadPool::set_default_size(5);
    EXPECT_THAT(PTL::detail::compute_default_pool_size().reason, HasSubstr("set_default_size"));
}

}  // namespace
}  // namespace test
