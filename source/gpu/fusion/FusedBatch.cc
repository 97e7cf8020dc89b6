#include "gpu/fusion/FusedBatch.hh"

#include "gpu/Tuning.hh"
#include "gpu/backend/BackendAccessGuard.hh"
#include "gpu/fusion/LaunchCoalescer.hh"
#include "gpu/launch/InFlightLimiter.hh"
#include "gpu/launch/Launcher.hh"

#include <algorithm>
#include <exception>
#include <utility>

namespace PTL::detail {
namespace {

bool is_shareable(const FusedItemRequest& request) noexcept {
    return request.get_index_count() <= gpu_tuning::max_shared_index_count;
}

}  // namespace

std::size_t FusedBatch::compute_launch_capacity(const FusedKernelDescriptor& kernel) noexcept {
    return std::min(
        FusedKernelParams::entry_capacity_bytes / kernel.entry_bytes,
        CompletionEvent::max_launch_result_bytes / std::max<std::size_t>(kernel.result_bytes, 1));
}

FusedBatch::FusedBatch(LaunchCoalescer& coalescer, const FusedItemRequest& request,
                       SubmissionDependencies dependencies, SpinLock& cache_lock)
    : Submission(coalescer.get_launcher(), request.name, request.kernel.result_bytes,
                 LaunchPolicy::any_thread, std::move(dependencies)),
      coalescer_(coalescer),
      kernel_(request.kernel),
      max_item_count_(is_shareable(request) ? compute_launch_capacity(kernel_) : 1),
      can_share_launch_(is_shareable(request)),
      cache_lock_(cache_lock) {}

void FusedBatch::append_first_item(const FusedItemRequest& request) {
    PTL_ASSERT(get_item_count() == 0);
    // A batch with a host dependency must not hold permits yet. It acquires them in `seal`.
    const bool needs_permit = get_resolver().has_no_host_dependency();
    InFlightLimiter& limiter = InFlightLimiter::get_instance();
    do {
        limiter.wait_for_capacity();
        if (needs_permit) permit_count_ = limiter.try_acquire_up_to(1);
    } while (needs_permit && permit_count_ == 0);
    try {
        append_item(request);
    } catch (...) {
        limiter.release_permits(permit_count_);
        throw;
    }
}

bool FusedBatch::try_append_item(const FusedItemRequest& request,
                                 const SubmissionDependencies& dependencies) {
    PTL_ASSERT(cache_lock_.is_locked());
    const bool is_match = has_capacity() && &request.kernel == &kernel_ &&
                          request.name == get_name() && is_shareable(request) &&
                          request.device == get_launcher().get_device() &&
                          dependencies == get_resolver().get_dependencies();
    if (!is_match) return false;
    // This is never true for a batch with a host dependency, which holds no permits.
    if (const std::size_t item_count = get_item_count(); permit_count_ == item_count) {
        permit_count_ += InFlightLimiter::get_instance().try_acquire_up_to(std::min(
            (gpu_tuning::batch_growth_factor - 1) * item_count, max_item_count_ - item_count));
        if (permit_count_ == item_count) return false;
    }
    append_item(request);
    return true;
}

const PointerAttributes* FusedBatch::find_pointer_attributes(const void* pointer) const noexcept {
    PTL_ASSERT(cache_lock_.is_locked());
    if (is_sealed_ || input_attributes_.get_remaining_bytes(pointer) == 0) return nullptr;
    return &input_attributes_;
}

void FusedBatch::append_item(const FusedItemRequest& request) {
    PTL_ASSERT(has_capacity());
    // Reserving first ensures that the insertion below cannot throw after `add_item` has succeeded.
    if (entries_.size() == entries_.capacity()) {
        const std::size_t capacity =
            std::min(max_item_count_, std::max(gpu_tuning::batch_growth_factor * get_item_count(),
                                               gpu_tuning::initial_batch_capacity));
        entries_.reserve(capacity * kernel_.entry_bytes);
        reserve_items(capacity);
    }
    add_item(request.state, request.dependencies);
    const auto* const entry = static_cast<const std::byte*>(request.entry);
    entries_.insert(entries_.end(), entry, entry + kernel_.entry_bytes);
    input_attributes_ = request.input_attributes;
}

void FusedBatch::seal() noexcept {
    {
        const LockGuard lock(cache_lock_);
        is_sealed_ = true;
    }
    InFlightLimiter& limiter = InFlightLimiter::get_instance();
    const std::size_t acquired_count = std::exchange(permit_count_, get_item_count());
    if (acquired_count == 0) return limiter.force_acquire(permit_count_);
    PTL_ASSERT(acquired_count >= permit_count_);
    limiter.release_permits(acquired_count - permit_count_);
}

void FusedBatch::flush_coalescer() noexcept {
    // If the process is exiting, the poller launches the remaining batches.
    BackendAccessGuard::run_if_available([this] { coalescer_.flush(); });
}

bool FusedBatch::flush_launch() noexcept {
    return coalescer_.flush();
}

void FusedBatch::start_launch() noexcept {
    try {
        const BackendAccessGuard access_guard;
        is_in_coalescer_ = true;
        coalescer_.add_batch(std::static_pointer_cast<FusedBatch>(shared_from_this()));
    } catch (...) {
        seal();
        fail_without_launch(std::current_exception());
    }
}

void FusedBatch::on_complete() noexcept {
    if (is_in_coalescer_) return coalescer_.record_batch_completion();
    seal();  // The batch failed before it reached the coalescer, possibly in `dispatch`.
}

}  // namespace PTL::detail
