#include "scheduler/CompletionBuffer.hh"

#include "tests/scheduler/TestTasks.hh"

namespace test {
namespace {

using PTL::detail::CompletionBuffer;

TEST(CompletionBuffer, AccumulatesUntilCountIsTaken) {
    CompletionBuffer buffer;
    FakeScope group;
    const FakeScope other_group;
    buffer.add_completion(group);
    buffer.add_completion(group);
    EXPECT_EQ(buffer.find_group(), &group);
    EXPECT_EQ(buffer.get_count_for(group), 2U);
    EXPECT_EQ(buffer.get_count_for(other_group), 0U);

    EXPECT_EQ(buffer.take_count(), 2U);
    EXPECT_EQ(buffer.find_group(), nullptr);
    EXPECT_EQ(buffer.get_count_for(group), 0U);
}

TEST(CompletionBuffer, OffsetsOnlyBufferedCompletionsOfSameGroup) {
    CompletionBuffer buffer;
    FakeScope group;
    const FakeScope other_group;
    EXPECT_FALSE(buffer.try_offset_completion(group));
    buffer.add_completion(group);
    EXPECT_FALSE(buffer.try_offset_completion(other_group));
    EXPECT_TRUE(buffer.try_offset_completion(group));
    EXPECT_FALSE(buffer.try_offset_completion(group));
    EXPECT_EQ(buffer.take_count(), 0U);
}

}  // namespace
}  // namespace test
