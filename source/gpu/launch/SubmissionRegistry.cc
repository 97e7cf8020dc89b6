#include "gpu/launch/SubmissionRegistry.hh"

#include "PTL/detail/os/Assert.hh"
#include "gpu/launch/Submission.hh"

#include <algorithm>
#include <utility>

namespace PTL::detail {

void SubmissionRegistry::register_submission(Entry& entry) noexcept {
    PTL_ASSERT(entry.shard == nullptr);
    Shard& shard = shards_.get_local_shard();
    const LockGuard lock(shard.lock);
    entry.shard = &shard;
    entry.submit_time = Clock::now();
    entry.older = std::exchange(shard.newest, &entry);
    (entry.older ? entry.older->newer : shard.oldest) = &entry;
    if (!entry.older) shard.oldest_submit_time.store(entry.submit_time);
}

void SubmissionRegistry::unregister_submission(Entry& entry) noexcept {
    if (!entry.shard) return;
    Shard& shard = *entry.shard;
    const LockGuard lock(shard.lock);
    (entry.older ? entry.older->newer : shard.oldest) = entry.newer;
    (entry.newer ? entry.newer->older : shard.newest) = entry.older;
    if (entry.older) return;
    shard.oldest_submit_time.store(entry.newer ? entry.newer->submit_time
                                               : Clock::time_point::max());
}

auto SubmissionRegistry::list_pending_submissions() -> RetryingVector<PendingSubmission> {
    const Clock::time_point now = Clock::now();
    RetryingVector<PendingSubmission> submissions;
    shards_.for_each([&](Shard& shard) {
        const LockGuard lock(shard.lock);
        for (const Entry* entry = shard.oldest; entry && entry->submit_time <= now;
             entry = entry->newer) {
            submissions.push_back(
                {.submission = entry->submission->shared_from_this(),
                 .first_item = FutureStatePtr(&entry->submission->get_first_item()),
                 .submit_time = entry->submit_time});
        }
    });
    std::ranges::sort(submissions, {}, &PendingSubmission::submit_time);
    return submissions;
}

bool SubmissionRegistry::reclaim_allocations() noexcept {
    return reclaimer_.reclaim_allocations([this] {
        Clock::time_point oldest_time = Clock::time_point::max();
        shards_.for_each([&](const Shard& shard) {
            oldest_time = std::min(oldest_time, shard.oldest_submit_time.load());
        });
        return oldest_time;
    });
}

}  // namespace PTL::detail
