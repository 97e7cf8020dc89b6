#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "gpu/fusion/FusedLaunchBuilder.hh"
#include "gpu/launch/PollCallback.hh"

#include <atomic>
#include <cstddef>

namespace PTL::detail {

class CompletionPoller;

/// Merges the fused batches of all threads into launches on one device. The batching is adaptive,
/// as in a group commit, and has no timer: a batch is launched immediately if no other is in
/// flight, and otherwise by the next flush, together with all that have arrived by then.
///
/// Any thread may call `add_batch` and `flush`. Both may launch, so the caller must hold a
/// `BackendAccessGuard` or be the poller thread. `lock_` protects the two lists, and is never held
/// during a launch.
class LaunchCoalescer final : public PollCallback {
public:
    LaunchCoalescer(StreamPool& stream_pool, Launcher& launcher, CompletionPoller& poller) noexcept
        : stream_pool_(stream_pool), launcher_(launcher), poller_(poller) {}

    Launcher& get_launcher() const noexcept { return launcher_; }

    /// Launches `batch`, whose dependencies must allow that, now or in the next flush. The batch
    /// must call `record_batch_completion` when it completes.
    void add_batch(FusedBatchPtr batch) noexcept;
    void record_batch_completion() noexcept { --in_flight_batch_count_; }

    bool flush() noexcept override;
    void retry_deferred_launches() noexcept override;

private:
    /// Seals `batches`, groups them into launches by first fit, and launches them.
    void launch_batches(const RetryingVector<FusedBatchPtr>& batches) noexcept;
    void launch_or_defer(FusedLaunchBuilder& builder) noexcept;

    StreamPool& stream_pool_;
    Launcher& launcher_;
    CompletionPoller& poller_;

    /// The batches that have been added and have not completed, including the pending ones.
    alignas(cache_line_bytes) std::atomic<std::size_t> in_flight_batch_count_{0};
    SpinLock lock_;
    RetryingVector<FusedBatchPtr> pending_batches_ PTL_GUARDED_BY(lock_);
    /// The launches whose stream was full, oldest first.
    RetryingVector<FusedLaunchBuilder> deferred_launches_ PTL_GUARDED_BY(lock_);

    // The poller reads these in each round, instead of taking `lock_`. They are written under it.
    alignas(cache_line_bytes) std::atomic<bool> has_pending_batches_{false};
    std::atomic<bool> has_deferred_launches_{false};
};

}  // namespace PTL::detail
