#include "tasks/wait/BlockedWait.hh"

#include "os/Fork.hh"
#include "scheduler/Worker.hh"
#include "support/WaitTable.hh"

#include <algorithm>

namespace PTL::detail {

BlockedWaitRegistry& BlockedWaitRegistry::get_instance() {
    static os::ForkSafeSingleton<BlockedWaitRegistry> instance;
    return instance.get();
}

BlockedWait::BlockedWait(WaitCondition& wait_condition) noexcept
    : condition(wait_condition), worker(Worker::get_current()) {
    if (!frame) return;
    BlockedWaitRegistry& registry = BlockedWaitRegistry::get_instance();
    {
        const LockGuard lock(registry.mutex);
        registry.waits.push_back(this);
    }
    notify_waiters(&work_available_key);
}

BlockedWait::~BlockedWait() {
    if (!frame) return;
    BlockedWaitRegistry& registry = BlockedWaitRegistry::get_instance();
    const LockGuard lock(registry.mutex);
    const auto entry = std::ranges::find(registry.waits, this);
    PTL_ASSERT(entry != registry.waits.end());
    registry.waits.erase(entry);
}

void BlockedWait::set_asleep(bool value) noexcept {
    const LockGuard lock(BlockedWaitRegistry::get_instance().mutex);
    is_asleep = value;
}

}  // namespace PTL::detail
