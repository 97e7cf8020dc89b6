#include "gpu/fusion/LaunchCoalescer.hh"

#include "PTL/detail/tasks/ContinuationScopes.hh"
#include "gpu/Tuning.hh"
#include "gpu/launch/CompletionPoller.hh"

#include <algorithm>
#include <iterator>
#include <utility>

namespace PTL::detail {

void LaunchCoalescer::add_batch(FusedBatchPtr batch) noexcept {
    const bool is_only_batch = in_flight_batch_count_++ == 0;
    if (is_only_batch || !batch->can_share_launch()) return launch_batches({std::move(batch)});

    UniqueLock lock(lock_);
    pending_batches_.push_back(std::move(batch));
    const std::size_t pending_count = pending_batches_.size();
    if (pending_count == 1) has_pending_batches_.store(true);
    lock.unlock();
    // Waking the poller takes longer than a launch, so the caller flushes if the poller is
    // sleeping.
    if (!poller_.notify_if_awake() || pending_count >= gpu_tuning::max_pending_batch_count) flush();
}

bool LaunchCoalescer::flush() noexcept {
    if (!has_pending_batches_.load()) return false;
    // The swap gives this capacity to `pending_batches_`, so producers need not allocate under
    // `lock_`.
    RetryingVector<FusedBatchPtr> batches;
    batches.reserve(gpu_tuning::max_pending_batch_count);
    {
        const LockGuard lock(lock_);
        batches.swap(pending_batches_);
        has_pending_batches_.store(false);
    }
    launch_batches(batches);
    return !batches.empty();
}

void LaunchCoalescer::launch_batches(const RetryingVector<FusedBatchPtr>& batches) noexcept {
    // Each launch triggers its dependents. They run after all of `batches` have been launched,
    // because one of them might wait for a later batch, and because they may then share a launch.
    const DeferContinuationsScope defer_continuations;
    RetryingVector<FusedLaunchBuilder> builders;
    for (const FusedBatchPtr& batch : batches) {
        batch->seal();
        CompletionEventVector dependency_events = batch->collect_dependency_events();
        auto builder = std::ranges::find_if(builders, [&](const FusedLaunchBuilder& candidate) {
            return candidate.can_add_batch(*batch, dependency_events);
        });
        if (builder == builders.end()) {
            if (builders.size() == gpu_tuning::max_open_launch_count) {
                launch_or_defer(builders.front());
                builders.erase(builders.begin());
            }
            builder =
                builders.emplace(builders.end(), batch->get_kernel(), std::move(dependency_events));
        }
        builder->add_batch(batch);
    }
    for (FusedLaunchBuilder& builder : builders) launch_or_defer(builder);
}

void LaunchCoalescer::launch_or_defer(FusedLaunchBuilder& builder) noexcept {
    if (builder.try_launch(stream_pool_, launcher_)) return;
    {
        const LockGuard lock(lock_);
        deferred_launches_.push_back(std::move(builder));
        has_deferred_launches_.store(true);
    }
    // The stream may have drained since `try_launch`, and no completion would then cause a retry.
    poller_.notify();
}

void LaunchCoalescer::retry_deferred_launches() noexcept {
    if (!has_deferred_launches_.load()) return;
    const DeferContinuationsScope defer_continuations;
    UniqueLock lock(lock_);
    RetryingVector<FusedLaunchBuilder> builders = std::exchange(deferred_launches_, {});
    lock.unlock();
    std::erase_if(builders, [this](FusedLaunchBuilder& builder) {
        return builder.try_launch(stream_pool_, launcher_);
    });
    lock.lock();
    deferred_launches_.insert(deferred_launches_.begin(), std::make_move_iterator(builders.begin()),
                              std::make_move_iterator(builders.end()));
    has_deferred_launches_.store(!deferred_launches_.empty());
}

}  // namespace PTL::detail
