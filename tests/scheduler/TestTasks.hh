// Numbered task entries, for the unit tests that drive the scheduler's queues without a pool.
#pragma once

#include "PTL/detail/scheduler/TaskEntry.hh"
#include "scheduler/queues/TaskBatch.hh"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstddef>
#include <numeric>
#include <vector>

namespace test {

// A fixture has the name of the class that it tests, so the tests qualify that class.
namespace detail = PTL::detail;

using PTL::detail::TaskBatch;
using PTL::detail::TaskEntry;
using PTL::detail::TaskScope;
using PTL::detail::TaskScopePtr;
using testing::ElementsAre;
using testing::IsEmpty;

/// The id that the tests' helpers return if a pop finds no task.
inline constexpr int no_task = -1;

/// A fake group or future. The queues only compare its address.
class FakeScope : public TaskScope {
public:
    FakeScope() : TaskScope() {}

    TaskScopePtr as_group() { return TaskScopePtr::for_group(*this); }
    TaskScopePtr as_future() { return TaskScopePtr::for_future(*this); }
    TaskScopePtr as_step() { return TaskScopePtr::for_step(*this); }
};

/// A task body that has an id. If `skipped_ids` is set, skipping the task appends the id to it.
struct NumberedBody {
    int id;
    std::vector<int>* skipped_ids = nullptr;

    void operator()(TaskScopePtr /*scope*/, bool skip) const noexcept {
        if (skip && skipped_ids) skipped_ids->push_back(id);
    }
};

inline TaskEntry make_task(int id, TaskScopePtr scope, std::vector<int>* skipped_ids = nullptr) {
    TaskEntry task{};
    task.assign(scope, NumberedBody{.id = id, .skipped_ids = skipped_ids});
    return task;
}

/// Returns a task of a group that all such tasks share.
inline TaskEntry make_task(int id) {
    static FakeScope shared_group;
    return make_task(id, shared_group.as_group());
}

inline int get_task_id(const TaskEntry& task) {
    return task.get_body<NumberedBody>().id;
}

inline std::vector<int> get_task_ids(const TaskBatch& batch) {
    std::vector<int> ids;
    for (const TaskEntry& task : batch.get_tasks()) ids.push_back(get_task_id(task));
    return ids;
}

/// Returns the integers in [`first`, `last`).
inline std::vector<int> make_id_range(int first, int last) {
    std::vector<int> ids(static_cast<std::size_t>(last - first));
    std::iota(ids.begin(), ids.end(), first);  // NOLINT(modernize-use-ranges): not in GCC 13.
    return ids;
}

inline bool is_any_task(const TaskEntry& /*task*/) {
    return true;
}

/// Returns a predicate that accepts only the task with `id`.
inline auto match_task_id(int id) {
    return [id](const TaskEntry& task) { return get_task_id(task) == id; };
}

/// Counts how often each of the ids below `task_count` is popped, on any threads.
///
/// The counts are relaxed, so that they add no synchronization that would hide a race in a queue.
class PopRecorder {
public:
    explicit PopRecorder(int task_count) : pop_counts_(static_cast<std::size_t>(task_count)) {}

    void record_pop(const TaskEntry& task) {
        pop_counts_.at(static_cast<std::size_t>(get_task_id(task))).fetch_add(1, relaxed);
    }

    void record_pops(const TaskBatch& batch) {
        for (const TaskEntry& task : batch.get_tasks()) record_pop(task);
    }

    /// Returns the ids that were lost or duplicated.
    std::vector<std::size_t> list_ids_not_popped_once() const {
        std::vector<std::size_t> ids;
        for (std::size_t id = 0; id < pop_counts_.size(); ++id) {
            if (pop_counts_[id].load(relaxed) != 1) ids.push_back(id);
        }
        return ids;
    }

private:
    static constexpr auto relaxed = std::memory_order_relaxed;

    std::vector<std::atomic<int>> pop_counts_;
};

}  // namespace test
