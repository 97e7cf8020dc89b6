// Tests of the small utilities in the PTL 3 interface.

#include "tests/harness/Harness.hh"

#include <stdexcept>
#include <type_traits>

namespace test {
namespace {

/// Sets an environment variable to `text`, and returns its value as `GetEnv<T>` parses it.
template <class T>
T parse_variable(const char* text, const T& default_value = T()) {
    set_env("PTL_TEST_SETTING", text);
    return PTL::GetEnv("PTL_TEST_SETTING", default_value);
}

TEST(GetEnv, ParsesCommonSpellingsAndIgnoresWhitespace) {
    EXPECT_EQ(PTL::GetEnv("PTL_TEST_UNSET", 5), 5);
    EXPECT_EQ(PTL::GetEnv("PTL_TEST_UNSET", "none"), "none");
    EXPECT_EQ(parse_variable(" ", 5), 5);
    EXPECT_EQ(parse_variable<int>(" -12\r\n"), -12);
    EXPECT_EQ(parse_variable<unsigned>("010"), 10U);
    EXPECT_EQ(parse_variable<double>("2.5e3"), 2500.0);
    EXPECT_EQ(parse_variable<std::string>("two words "), "two words");
    for (const char* text : {"1", "2", "ON", " True", "yes"})
        EXPECT_TRUE(parse_variable(text, false)) << text;
    for (const char* text : {"0", "00", "Off", "FALSE ", "no"})
        EXPECT_FALSE(parse_variable(text, true)) << text;
}

TEST(GetEnv, ThrowsWithNameAndValueOfInvalidVariable) {
    const auto throws_with_value = [](const std::string& text) {
        return throws_with_message<std::invalid_argument>("PTL_TEST_SETTING is \"" + text + '"');
    };
    EXPECT_THAT([] { parse_variable<int>("4 threads"); }, throws_with_value("4 threads"));
    EXPECT_THAT([] { parse_variable<int>("99999999999"); }, throws_with_value("99999999999"));
    EXPECT_THAT([] { parse_variable<unsigned>("-1"); }, throws_with_value("-1"));
    EXPECT_THAT([] { parse_variable<bool>("maybe"); }, throws_with_value("maybe"));
}

TEST(AutoLock, AcceptsMutexReferenceOrPointer) {
    PTL::Mutex& mutex = PTL::TypeMutex<int>();
    EXPECT_EQ(&mutex, &PTL::TypeMutex<int>());
    EXPECT_NE(&mutex, &PTL::TypeMutex<long>());
    EXPECT_TRUE(PTL::AutoLock(mutex).owns_lock());
    EXPECT_FALSE(PTL::AutoLock(&mutex, std::defer_lock).owns_lock());

    PTL::RecursiveMutex recursive_mutex;
    const PTL::RecursiveAutoLock outer_lock(recursive_mutex);
    EXPECT_TRUE(PTL::RecursiveAutoLock(recursive_mutex, std::try_to_lock).owns_lock());
}

TEST(Threading, PhysicalCoreCountIsAtMostHardwareThreadCount) {
    EXPECT_GE(PTL::GetNumberOfPhysicalCpus(), 1U);
    EXPECT_LE(PTL::Threading::GetNumberOfPhysicalCpus(), PTL::Threading::GetNumberOfCores());
}

static_assert(alignof(PTL::UserTaskQueue) == 1, "applications construct it in a char array");
static_assert(std::is_final_v<PTL::VUserTaskQueue>, "a pool would ignore a subclass");

}  // namespace
}  // namespace test
