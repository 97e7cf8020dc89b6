#include "tests/scheduler/TestTasks.hh"

#include <array>
#include <memory>
#include <utility>

namespace test {
namespace {

using PTL::detail::InlineCallable;
using PTL::detail::is_inline_storable;

TEST(TaskScopePtr, KeepsScopeAndKindApart) {
    FakeScope scope;
    const std::array pointers{scope.as_group(), scope.as_future(), scope.as_step()};
    for (std::size_t i = 0; i < pointers.size(); ++i) {
        EXPECT_EQ(pointers[i].get(), &scope);
        EXPECT_EQ(pointers[i].is_group(), i == 0);
        EXPECT_EQ(pointers[i].is_future(), i == 1);
        EXPECT_EQ(pointers[i].is_step(), i == 2);
        for (std::size_t j = 0; j < pointers.size(); ++j)
            EXPECT_EQ(pointers[i] == pointers[j], i == j);
    }
    EXPECT_EQ(&scope.as_group().get_group(), &scope);
}

TEST(TaskScopePtr, SingleTaskFutureHasNoSharedScope) {
    FakeScope scope;
    EXPECT_EQ(scope.as_group().find_shared_scope(), &scope);
    EXPECT_EQ(scope.as_step().find_shared_scope(), &scope);
    EXPECT_EQ(scope.as_future().find_shared_scope(), nullptr);
}

TEST(TaskEntry, BodySurvivesOverwriteOfItsSlot) {
    FakeScope group;
    TaskEntry slot{};
    int observed_value = 0;
    slot.assign(group.as_group(), [&, value = 42](TaskScopePtr scope, bool skip) {
        slot = make_task(7);  // A task that the body spawns reuses the deque slot in this way.
        observed_value = value;
        EXPECT_EQ(scope.get(), &group);
        EXPECT_FALSE(skip);
    });
    slot.invoke(slot, false);
    EXPECT_EQ(observed_value, 42);
}

TEST(InlineCallable, StoresOnlySmallTrivialTypesInline) {
    constexpr std::size_t capacity_bytes = TaskEntry::max_body_bytes;
    EXPECT_TRUE((is_inline_storable<std::array<char, capacity_bytes>, capacity_bytes>));
    EXPECT_FALSE((is_inline_storable<std::array<char, capacity_bytes + 1>, capacity_bytes>));
    EXPECT_FALSE((is_inline_storable<std::shared_ptr<int>, capacity_bytes>));
}

TEST(InlineCallable, CopiesShareOneHeapCallableUntilDestroy) {
    const auto value = std::make_shared<int>(5);
    auto fn = [value = std::shared_ptr(value)] { return *value; };
    using Callable = InlineCallable<decltype(fn), TaskEntry::max_body_bytes>;
    const Callable original(std::in_place, std::move(fn));
    Callable copy = original;
    EXPECT_EQ(copy.get()(), 5);
    EXPECT_EQ(value.use_count(), 2);
    copy.destroy();
    EXPECT_EQ(value.use_count(), 1);
}

}  // namespace
}  // namespace test
