// The task structure of a reconstruction. `Processor::run_step(step)` calls `step` for each of its
// indices. On the CPU it returns when they are complete. On the GPU it returns a future, so that no
// worker blocks on the device; PTL treats a task that returns a future as complete when that is.
#pragma once

#include "Scan.hh"

#include <PTL/PTL.hh>

#include <functional>

/// Starts one iteration on `slice`: a task for each angle, and then one that corrects the image. On
/// the GPU, PTL fuses the work items of many angles and slices into one kernel launch.
template <class Processor>
PTL::Future<void> start_iteration(const Slice& slice) {
    const auto project = [=](int angle) {
        return Processor::run_step(ProjectStep{.slice = slice, .angle = angle});
    };
    const auto correct = [=] { return Processor::run_step(CorrectStep{slice}); };
    return PTL::async_for(0, slice.angle_count, project).then(correct);
}

/// Runs `iteration_count` iterations on each slice of `stack`. Slices do not wait for each other.
/// Calls `on_iteration`, on any worker, whenever a slice completes an iteration.
template <class Processor>
void run_sirt(PTL::ThreadPool& pool, const Stack& stack, int iteration_count,
              const std::function<void()>& on_iteration) {
    const auto reconstruct = [&](int index) {
        return PTL::async_repeat(iteration_count, [&, slice = stack.get_slice(index)] {
            return start_iteration<Processor>(slice).then(std::cref(on_iteration));
        });
    };
    constexpr std::size_t max_concurrent_slices = 64;  // Enough to saturate a GPU.
    PTL::parallel_pipeline(pool, max_concurrent_slices,
                           PTL::index_source(0, stack.shape.slice_count),
                           PTL::parallel_stage(reconstruct));
}
