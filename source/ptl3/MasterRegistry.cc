#include "ptl3/MasterRegistry.hh"

#include "PTL/detail/os/Assert.hh"
#include "os/Fork.hh"

namespace PTL::detail {
namespace {

os::ForkSafeSingleton<MasterRegistry> master_registry;

}  // namespace

MasterRegistry& MasterRegistry::get_instance() {
    return master_registry.get();
}

void MasterRegistry::try_register_master(TaskRunManager& manager) {
    const std::lock_guard lock(mutex_);
    if (master_.load()) return;
    // In this order, a thread that finds the master also gets its pool from `default_pool`.
    register_default_pool_provider(*this);
    master_.store(&manager);
}

void MasterRegistry::unregister_master(const TaskRunManager& manager) noexcept {
    // Only the master's destructor changes a non-null `master_`, so the check needs no lock.
    if (master_.load() != &manager) return;
    unregister_default_pool_provider();
    const std::lock_guard lock(mutex_);
    is_master_library_owned_.store(false);
    master_.store(nullptr);
}

TaskRunManager& MasterRegistry::get_or_create_master(bool use_tbb) {
    if (TaskRunManager* const master = master_.load()) return *master;
    const std::lock_guard lock(mutex_);
    if (TaskRunManager* const master = master_.load()) return *master;

    auto* const created = new TaskRunManager(use_tbb);
    PTL_ASSERT(master_.load() == created);
    is_master_library_owned_.store(true);
    register_default_pool_exit_handler();
    return *created;
}

ThreadPool* MasterRegistry::find_pool() noexcept {
    // A subclass may assign `m_thread_pool` itself, so a cached copy could be out of date.
    TaskRunManager* const master = master_.load();
    return master ? std::atomic_ref(master->m_thread_pool).load() : nullptr;
}

void MasterRegistry::initialize_pool() {
    if (TaskRunManager* const master = master_.load()) master->Initialize();
}

}  // namespace PTL::detail
