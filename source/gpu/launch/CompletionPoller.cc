#include "gpu/launch/CompletionPoller.hh"

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/tasks/ContinuationScopes.hh"
#include "PTL/detail/tasks/TaskState.hh"
#include "gpu/Tuning.hh"
#include "gpu/backend/BackendAccessGuard.hh"
#include "os/Affinity.hh"
#include "os/Thread.hh"
#include "profile/Profile.hh"
#include "scheduler/Scheduler.hh"
#include "support/SpinWait.hh"

#include <algorithm>
#include <exception>
#include <format>
#include <memory>
#include <new>
#include <string>
#include <utility>

namespace PTL::detail {
namespace {

/// The poller that runs on this thread, if any.
thread_local CompletionPoller* current_poller = nullptr;

/// Schedules a task that completes `submissions`, on the pool that submitted all of them.
void schedule_completion_task(SubmissionVector submissions) {
    const std::shared_ptr<Scheduler> scheduler =
        Scheduler::find_by_id(submissions.front()->get_submitter_id());
    if (!scheduler) return;
    auto complete_all = [submissions = std::move(submissions)] {
        // If the process is exiting, the task does nothing and the poller completes the
        // submissions.
        BackendAccessGuard::run_if_available([&] {
            const DeferContinuationsScope defer_continuations;
            for (const SubmissionPtr& submission : submissions)
                submission->prefetch_for_completion();
            for (const SubmissionPtr& submission : submissions) submission->complete_items();
        });
    };
    try {
        make_task_state(std::move(complete_all))->schedule_task(*scheduler);
    } catch (const std::bad_alloc&) {
        return;  // The submissions are still in the poller's list.
    }
}

}  // namespace

void CompletionPoller::start(PollCallback& callback) {
    PTL_ASSERT(!thread_.joinable());
    callback_ = &callback;
    thread_ = std::thread(&CompletionPoller::run_thread, this);
}

void CompletionPoller::stop() noexcept {
    if (current_poller == this) return;  // A continuation on the poller thread has called `exit`.
    {
        const LockGuard lock(sleep_mutex_);
        is_stop_requested_ = true;
        wakeup_.notify_one();
    }
    if (thread_.joinable()) thread_.join();
}

void CompletionPoller::notify() noexcept {
    if (notify_if_awake()) return;
    const LockGuard lock(sleep_mutex_);
    wakeup_.notify_one();
}

void CompletionPoller::watch_external_stream(std::uint64_t stream_id,
                                             const SubmissionPtr& submission,
                                             const CompletionEventPtr& event,
                                             FunctionRef<> record_event) {
    {
        const LockGuard lock(external_streams_mutex_);
        has_external_streams_.store(true);
        external_streams_[stream_id].append({submission}, event, record_event);
    }
    notify();
}

void CompletionPoller::initialize_thread() noexcept {
    const std::string name = std::format("PTL GPU {}", device_);
    os::set_thread_name(name);
    set_profiler_thread_name(name);
    current_poller = this;
    // A continuation on this thread may wait for GPU work, which only further rounds can complete.
    set_wait_poll_callback([]() noexcept { current_poller->run_round(); });
    try {
        backend_.set_device(device_);
        // The thread inherits its creator's affinity. If that is a worker that is pinned to one
        // CPU, the two would compete for it.
        if (os::get_thread_affinity().size() == 1)
            os::set_thread_affinity(os::get_process_affinity());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // If the device is unusable, each item fails with that error. The affinity is optional.
    }
}

void CompletionPoller::run_thread() noexcept {
    initialize_thread();
    const SpinWait initial_spin_wait(gpu_spin_duration, gpu_tuning::poller_spin_duration,
                                     /*pause_count=*/1);
    for (SpinWait spin_wait = initial_spin_wait;;) {
        if (run_round()) {
            spin_wait = initial_spin_wait;
            continue;
        }
        // The spin phase does not depend on the timeout, so it skips the scan of the streams.
        if (spin_wait.get_elapsed_time() >= gpu_tuning::poller_spin_duration) {
            spin_wait.set_timeout(has_work_in_flight() ? gpu_spin_duration
                                                       : gpu_tuning::idle_poll_duration);
        }
        if (!spin_wait.spin_once() && !sleep_until_notified(spin_wait.get_elapsed_time())) return;
    }
}

bool CompletionPoller::sleep_until_notified(Clock::duration idle_duration) noexcept {
    const bool is_device_idle = !has_work_in_flight();
    registry_.reclaim_allocations();
    UniqueLock lock(sleep_mutex_);
    is_sleeping_.store(true);
    const auto is_notified = [this] {
        return notification_count_.load() != seen_notification_count_;
    };
    if (is_device_idle) {
        while (!is_notified() && !is_stop_requested_) wakeup_.wait(lock);
        if (!is_notified()) return false;
    } else {
        // The device sends no notification, so the sleep has a timeout.
        const auto timeout = std::min<Clock::duration>(
            idle_duration / gpu_tuning::poller_sleep_divisor, gpu_tuning::max_poller_sleep);
        wakeup_.wait_for(lock, timeout, is_notified);
    }
    is_sleeping_.store(false);
    return true;
}

bool CompletionPoller::run_round() noexcept {
    const std::uint64_t previous_notification_count =
        std::exchange(seen_notification_count_, notification_count_.load());
    const bool has_launched = callback_->flush();
    const Clock::time_point now = Clock::now();
    // A nested round may advance `seen_notification_count_`, so each comparison reads it again.
    if (seen_notification_count_ != previous_notification_count) rate_limiter_.record_launch(now);
    if (rate_limiter_.is_poll_due(stream_pool_, now)) {
        const std::size_t first_new_index = finished_submissions_.size();
        poll_internal_streams(now);
        poll_external_streams();
        rate_limiter_.record_poll(now, Clock::now());
        offload_completions(first_new_index);
    }
    const bool has_changed =
        complete_next_batch() || seen_notification_count_ != previous_notification_count;
    if (has_changed) callback_->retry_deferred_launches();
    return has_changed || has_launched;
}

/// Collects the finished submissions of the `StreamPool`, and updates `StreamState::is_stalled`.
void CompletionPoller::poll_internal_streams(Clock::time_point now) noexcept {
    constexpr Clock::time_point not_busy;
    for (std::size_t i = 0; i < StreamPool::stream_count; ++i) {
        StreamState& stream = stream_pool_.get_streams()[i];
        Clock::time_point& busy_start_time = busy_start_times_[i];
        if (stream.in_flight_count.load() == 0 || stream.in_flight_queue.is_polled_by_waiter()) {
            busy_start_time = not_busy;
        } else if (const std::size_t completed_count =
                       stream.in_flight_queue.pop_completed(backend_, finished_submissions_)) {
            stream.in_flight_count -= completed_count;
            busy_start_time = not_busy;
        } else if (busy_start_time == not_busy) {
            busy_start_time = now;
        }
        const bool is_stalled =
            busy_start_time != not_busy && now - busy_start_time > gpu_tuning::stall_threshold;
        if (is_stalled != stream.is_stalled.load()) stream.is_stalled.store(is_stalled);
    }
}

/// Collects the finished submissions of external streams. There may be thousands of streams, so the
/// scan stops early if the internal streams need the poller, and resumes in the next round.
void CompletionPoller::poll_external_streams() noexcept {
    if (!has_external_streams_.load()) return;
    const bool has_active_internal_stream =
        std::ranges::any_of(stream_pool_.get_streams(), [](const StreamState& stream) {
            return stream.in_flight_count.load() != 0 && !stream.is_stalled.load();
        });
    for (int polled_count = 0;
         polled_count < gpu_tuning::min_external_streams_per_round ||
         (!has_active_internal_stream && notification_count_.load() == seen_notification_count_);
         ++polled_count) {
        UniqueLock lock(external_streams_mutex_);
        const auto entry = external_streams_.lower_bound(next_external_stream_id_);
        if (entry == external_streams_.end()) {
            next_external_stream_id_ = 0;
            has_external_streams_.store(!external_streams_.empty());
            return;
        }
        auto& [stream_id, queue] = *entry;
        next_external_stream_id_ = stream_id + 1;
        lock.unlock();
        queue.pop_completed(backend_, finished_submissions_);
        lock.lock();
        if (queue.is_empty()) external_streams_.erase(entry);
    }
}

/// Schedules completion tasks for `finished_submissions_` from `first_new_index` on, except for
/// those that the poller completes in this round. Completing a future takes longer than running a
/// small item on the device, so one thread would be the bottleneck. The submissions also stay in
/// the list, because their pool may be too busy to run the task.
void CompletionPoller::offload_completions(std::size_t first_new_index) noexcept {
    constexpr std::size_t batch_size = gpu_tuning::completion_batch_size;
    std::size_t preceding_item_count = first_new_index == 0 ? 0 : batch_size;
    // A pool without workers runs the task inline, and a wait in it would modify the list. So all
    // batches are collected before the first task is scheduled.
    RetryingVector<SubmissionVector> batches;
    std::size_t batch_item_count = batch_size;
    for (std::size_t i = first_new_index; i < finished_submissions_.size(); ++i) {
        const SubmissionPtr& submission = finished_submissions_[i];
        const bool is_completed_this_round = preceding_item_count < batch_size;
        preceding_item_count += submission->get_item_count();
        if (is_completed_this_round || submission->get_submitter_id() == 0) continue;
        if (batch_item_count >= batch_size ||
            batches.back().front()->get_submitter_id() != submission->get_submitter_id()) {
            batches.emplace_back();
            batch_item_count = 0;
        }
        batches.back().push_back(submission);
        batch_item_count += submission->get_item_count();
    }
    for (SubmissionVector& batch : batches) schedule_completion_task(std::move(batch));
}

/// Completes finished submissions until it has completed `gpu_tuning::completion_batch_size` items.
/// Returns false if there was no finished submission.
bool CompletionPoller::complete_next_batch() noexcept {
    if (finished_submissions_.empty()) return false;
    const DeferContinuationsScope defer_continuations;
    for (std::size_t item_count = 0;
         item_count < gpu_tuning::completion_batch_size && !finished_submissions_.empty();) {
        const SubmissionPtr submission = std::move(finished_submissions_.front());
        finished_submissions_.pop_front();
        if (submission->complete_items()) item_count += submission->get_item_count();
    }
    return true;
}

bool CompletionPoller::has_work_in_flight() noexcept {
    return has_external_streams_.load() ||
           std::ranges::any_of(stream_pool_.get_streams(), [](const StreamState& stream) {
               return stream.in_flight_count.load() != 0;
           });
}

}  // namespace PTL::detail
