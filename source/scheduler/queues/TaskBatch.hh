#pragma once

#include "PTL/detail/scheduler/TaskEntry.hh"
#include "scheduler/Tuning.hh"

#include <array>
#include <cstddef>
#include <span>

namespace PTL::detail {

/// A stack buffer for tasks that move from one queue to another, oldest first.
struct TaskBatch {
    static constexpr std::size_t capacity = tuning::max_batch_size;

    std::span<const TaskEntry> get_tasks() const noexcept { return {tasks.data(), size}; }

    std::size_t size = 0;
    /// Only the first `size` elements are initialized.
    alignas(cache_line_bytes) std::array<TaskEntry, capacity> tasks;
};

}  // namespace PTL::detail
