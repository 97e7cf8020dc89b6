// Flat workloads: one thread submits a task for each element of an array.
#pragma once

#include "benchmarks/harness/Work.hh"

#include <array>
#include <numeric>
#include <span>

namespace bench {

/// Tasks that set each element of `values` to `run_multiply_chain(index, step_count)`.
struct Fill {
    auto make_task(std::size_t index) const {
        return [value = &values[index], index, steps = step_count] {
            *value = run_multiply_chain(index, steps);
        };
    }

    std::size_t get_task_count() const { return values.size(); }

    bool is_correct() const {
        bool is_equal = true;
        for (std::size_t i = 0; i < values.size(); ++i)
            is_equal &= values[i] == run_multiply_chain(i, step_count);
        return is_equal;
    }

    /// Returns true if every element is either correct or still 0, as after a cancellation.
    bool is_correct_where_set() const {
        bool is_equal = true;
        for (std::size_t i = 0; i < values.size(); ++i)
            is_equal &= values[i] == 0 || values[i] == run_multiply_chain(i, step_count);
        return is_equal;
    }

    std::span<std::uint64_t> values;
    int step_count;
};

/// A `Fill` whose closures each capture an array of `Bytes` bytes, all of which the task reads.
template <std::size_t Bytes>
struct LargeClosureFill {
    auto make_task(std::size_t index) const {
        std::array<std::uint64_t, Bytes / sizeof(std::uint64_t)> words{};
        words[index % words.size()] = index;
        return [value = &fill.values[index], words, steps = fill.step_count] {
            *value = run_multiply_chain(std::reduce(words.begin(), words.end()), steps);
        };
    }

    std::size_t get_task_count() const { return fill.get_task_count(); }

    Fill fill;
};

/// Spawns the tasks of `fill` in `group`, and waits for them.
template <class Library>
void run_fill(auto&& group, auto fill) {
    for (std::size_t i = 0; i < fill.get_task_count(); ++i)
        Library::spawn(group, fill.make_task(i));
    Library::wait(group);
}

}  // namespace bench
