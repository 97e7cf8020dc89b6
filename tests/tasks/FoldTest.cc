// Tests of how `TaskGroup::join` folds the results of tasks.

#include "tests/harness/Harness.hh"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace test {
namespace {

using PTL::TaskGroup;
using IntVector = std::vector<int>;

PTL_TEST_ON_POOLS(Fold);

void append_value(IntVector& values, int value) {
    values.push_back(value);
}

TEST_P(Fold, FollowsSubmissionOrder) {
    const auto run_scenario = [&] {
        TaskGroup<IntVector, int> group(append_value, &pool);
        for (const int task_count : {0, 1, 8, 3, 9, 5000, 2}) {
            for (int i = 0; i < task_count; ++i) group.exec([i] { return i; });
            EXPECT_EQ(group.join(), make_iota_vector(task_count));
        }
    };
    run_scenario();
    run_on_pool(pool, run_scenario);
}

TEST_P(Fold, FollowsSubmissionOrderAcrossThreads) {
    TaskGroup<IntVector, int> group(append_value, &pool);
    int task_count = 0;
    const auto submit_tasks = [&] {
        for (int i = 0; i < 5; ++i) group.exec([value = task_count++] { return value; });
    };
    for (int round = 0; round < 30; ++round) {
        submit_tasks();
        run_on_pool(pool, submit_tasks);
        run_on_threads(1, [&](int /*index*/) { submit_tasks(); });
    }
    EXPECT_EQ(run_on_pool(pool, [&] { return group.join(); }), make_iota_vector(task_count));
    EXPECT_EQ(group.join(), IntVector());
}

TEST_P(Fold, IsBitwiseIdenticalToSerialLoop) {
    const auto compute_term = [](int i) { return (i % 3 == 0 ? 1e9 : -1e-3) / (i + 1); };
    double expected = 0;
    TaskGroup<double> group(std::plus<>{}, &pool);
    for (int i = 0; i < 20'000; ++i) {
        expected += compute_term(i);
        group.exec(compute_term, i);
    }
    EXPECT_EQ(group.join(), expected);
}

TEST_P(Fold, KeepsResultsAfterWaitButNotAfterJoinOrClear) {
    TaskGroup<int> group(std::plus<>{}, &pool);
    group.exec([] { return 1; });
    group.wait();
    group.exec([] { return 2; });
    EXPECT_EQ(group.join(100), 103);
    EXPECT_EQ(group.join(), 0);
    group.exec([] { return 4; });
    group.clear();
    EXPECT_EQ(group.join(), 0);
}

TEST_P(Fold, AcceptsEachDocumentedSignature) {
    const auto join_two_tasks = [](auto&& group) {
        group.exec([] { return "a"; });
        group.exec([] { return std::string("b"); });
        return group.join();
    };
    using String = std::string;
    const auto fold_by_reference = [](String& total, const String& item) -> String& {
        return total += item;
    };
    const auto fold_by_value = [](String total, String& item) { return total += item; };
    using ErasedFold = std::function<String(String&, String)>;
    EXPECT_EQ(join_two_tasks(TaskGroup<String, const String&>(fold_by_reference, &pool)), "ab");
    EXPECT_EQ(join_two_tasks(TaskGroup<String>(fold_by_value, &pool)), "ab");
    EXPECT_EQ(join_two_tasks(TaskGroup<String>(ErasedFold(std::plus<>{}), &pool)), "ab");

    String output;
    join_two_tasks(TaskGroup<void, String>([&](const String& item) { output += item; }, &pool));
    join_two_tasks(TaskGroup<void, String>([&] { output += "!"; }, &pool));
    join_two_tasks(TaskGroup<void>([&] { output += "?"; }, &pool));
    EXPECT_EQ(output, "ab!?");
}

TEST_P(Fold, MayReturnReferenceToConvertedItem) {
    const char* const word = "a string that is too long to be stored inline";
    const auto select_max = [](const std::string& total,
                               const std::string& item) -> const std::string& {
        return std::max(total, item);  // NOLINT(bugprone-return-const-ref-from-parameter)
    };
    PTL::TaskGroup<std::string, const char*> group(select_max, &pool);
    group.exec([word] { return word; });
    group.exec([] { return "a"; });
    EXPECT_EQ(group.join(), word);
}

TEST_P(Fold, AcceptsMoveOnlyFunctionsAndResults) {
    using IntPtr = std::unique_ptr<int>;
    auto add_scaled = [scale = std::make_unique<int>(10)](IntPtr& total, IntPtr item) {
        return std::make_unique<int>(*total + (*scale * *item));
    };
    TaskGroup<IntPtr> group(std::move(add_scaled), &pool);
    for (int i = 1; i <= 100; ++i)
        group.exec([value = std::make_unique<int>(i)]() mutable { return std::move(value); });
    EXPECT_EQ(*group.join(std::make_unique<int>(7)), 50'507);
}

TEST_P(Fold, ReceivesPendingFutureWhenArgumentTypeIsFuture) {
    using FutureVector = std::vector<PTL::Future<int>>;
    PTL::Promise<int> promise;
    TaskGroup<FutureVector, PTL::Future<int>> group(
        [](FutureVector& total, PTL::Future<int> item) { total.push_back(std::move(item)); },
        &pool);
    group.exec([&] { return promise.get_future(); });
    FutureVector futures = group.join();
    promise.set_value(3);
    EXPECT_EQ(futures.at(0).get(), 3);
}

TEST_P(Fold, DestroysResultsThatAreNeverJoined) {
    auto token = std::make_shared<int>();
    for (const int task_count : {3, 300}) {
        TaskGroup<void, std::shared_ptr<int>> group([] {}, &pool);
        for (int i = 0; i < task_count; ++i) group.exec([&] { return token; });
    }
    EXPECT_EQ(token.use_count(), 1);
}

TEST_P(Fold, CanSubmitTasksForNextJoin) {
    std::optional<TaskGroup<int>> group;
    const auto fold = [&](int total, int item) {
        if (item == 1) group->exec([] { return 10; });
        return total + item;
    };
    group.emplace(fold, &pool);
    group->exec([] { return 1; });
    EXPECT_EQ(group->join(), 1);
    EXPECT_EQ(group->join(), 10);
}

}  // namespace
}  // namespace test
