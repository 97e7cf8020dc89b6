#pragma once

#include "PTL/After.hh"
#include "PTL/detail/tasks/ExternalCompletion.hh"

#include <chrono>
#include <cstdint>
#include <memory>

namespace PTL::detail {

class Submission;

/// How long a thread that waits for a GPU future spins before it sleeps. Waking from sleep takes
/// about 50 µs, which is then about 1% of the wait.
inline constexpr std::chrono::milliseconds gpu_spin_duration{4};

/// The part of a GPU work item that is stored in its future state. Its virtual functions give the
/// compiled library access to the application's callable and result types.
class PTL_API GpuWorkItem : public ExternalCompletion {
public:
    GpuWorkItem(const GpuWorkItem&) = delete;
    GpuWorkItem& operator=(const GpuWorkItem&) = delete;

    /// Stores the item's value and destroys its callable, before the future becomes ready. Any
    /// thread may call it. It is called exactly once, unless the submitting call threw.
    ///
    /// `result` is null if the item failed. Otherwise it points to the result of a fused reduction,
    /// and must not be dereferenced for any other item.
    virtual void complete_item(const void* result) noexcept = 0;

    /// Returns false if `complete_item` performs part of the work on the host. Dependent items must
    /// then wait for the future, because a wait on the device would end too early.
    virtual bool is_completed_by_device() const noexcept { return true; }

    std::chrono::nanoseconds get_spin_duration() const noexcept final { return gpu_spin_duration; }
    void poll_completion_inline() noexcept final { poll_submission_inline(); }
    const char* get_profile_label() const noexcept final { return "the GPU"; }

    /// Lets a thread that waits for this item poll the item's event briefly and complete it,
    /// instead of the completion poller.
    void poll_submission_inline() const noexcept;

    /// The submission that launches the item. It is set when the item is submitted.
    std::shared_ptr<Submission> submission;
    /// The profiler range that spans from submission to completion, if profiling is enabled.
    std::uint64_t profile_range_id = 0;

protected:
    GpuWorkItem() = default;
    ~GpuWorkItem() = default;
};

/// The state of a `Future<T>` that a GPU work item of the type `WorkItem` completes.
template <class T, class WorkItem = GpuWorkItem>
class GpuFutureState : public ValueState<T>, public WorkItem {
public:
    GpuFutureState() : ValueState<T>(CompletionSource::device) {}
    ExternalCompletion* get_external_completion() noexcept final { return this; }
};

/// Returns the work item that completes `state`, or null if `state` is not a GPU future.
inline GpuWorkItem* find_gpu_work_item(FutureState& state) noexcept {
    // `GpuWorkItem` is the only implementation of `ExternalCompletion`.
    return static_cast<GpuWorkItem*>(state.get_external_completion());
}

}  // namespace PTL::detail
