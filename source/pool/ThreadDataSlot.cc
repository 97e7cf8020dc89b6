#include "pool/ThreadDataSlot.hh"

#include "PTL/detail/os/Assert.hh"
#include "scheduler/Scheduler.hh"

#include <utility>

namespace PTL::detail {
namespace {

constinit thread_local ThreadDataSlot thread_data_slot;

/// True once the thread has called `ThreadData::GetInstance`. The application may keep the returned
/// reference, so from then on the allocation of creator data cannot be deferred.
constinit thread_local bool is_thread_data_slot_exposed = false;

void create_deferred_thread_data() {
    ThreadDataSlot& slot = thread_data_slot;
    PTL_ASSERT(slot.is_deferred);
    const auto scheduler = Scheduler::find_by_id(slot.creator_scheduler_id);
    slot.data = slot.creator_data = new ThreadData(scheduler ? scheduler->get_pool() : nullptr);
    slot.data->is_main = true;
    slot.is_deferred = false;
}

}  // namespace

void install_creator_thread_data(const Scheduler& scheduler) {
    thread_data_slot.creator_scheduler_id = scheduler.get_id();
    thread_data_slot.is_deferred = true;
    if (is_thread_data_slot_exposed) create_deferred_thread_data();
}

void restore_worker_thread_data(const Scheduler& scheduler) noexcept {
    ThreadDataSlot& slot = thread_data_slot;
    if (!slot.worker_data || slot.creator_scheduler_id != scheduler.get_id()) return;
    if (std::exchange(slot.is_deferred, false) || slot.data == slot.creator_data)
        slot.data = slot.worker_data;
}

ThreadDataScope::ThreadDataScope(ThreadData& worker_data) noexcept
    : outer_slot_(
          std::exchange(thread_data_slot, {.data = &worker_data, .worker_data = &worker_data})) {}

ThreadDataScope::~ThreadDataScope() {
    thread_data_slot = outer_slot_;
}

}  // namespace PTL::detail

namespace PTL::inline v4 {

ThreadData*& ThreadData::GetInstance() {
    detail::is_thread_data_slot_exposed = true;
    if (detail::thread_data_slot.is_deferred) detail::create_deferred_thread_data();
    return detail::thread_data_slot.data;
}

}  // namespace PTL::inline v4
