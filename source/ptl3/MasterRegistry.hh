/// \file
/// The choice of the master `TaskRunManager`.
#pragma once

#include "PTL/TaskRunManager.hh"
#include "pool/DefaultPool.hh"

#include <atomic>
#include <mutex>

namespace PTL::detail {

/// Records which `TaskRunManager` is the master, and supplies its pool as the default pool.
///
/// Any thread may call any function. `mutex_` serializes the changes of `master_`, which is read
/// without a lock. It is recursive, because `get_or_create_master` holds it while the constructor
/// of the new manager calls `try_register_master`. It is never held while waiting for the default
/// pool's mutex.
class MasterRegistry final : public DefaultPoolProvider {
public:
    /// Returns the registry of the process. It is never destroyed, and is empty in a forked child.
    static MasterRegistry& get_instance();

    /// Makes `manager` the master, unless there already is one.
    void try_register_master(TaskRunManager& manager);

    /// Removes `manager` if it is the master, and otherwise does nothing.
    void unregister_master(const TaskRunManager& manager) noexcept;

    /// Returns the master. If there is none, creates `TaskRunManager(use_tbb)`, which the library
    /// never deletes, and whose pool it stops at exit.
    TaskRunManager& get_or_create_master(bool use_tbb);

    ThreadPool* find_pool() noexcept override;
    void initialize_pool() override;
    bool should_stop_at_exit() const noexcept override { return is_master_library_owned_.load(); }

private:
    std::recursive_mutex mutex_;
    std::atomic<TaskRunManager*> master_{nullptr};
    std::atomic<bool> is_master_library_owned_{false};
};

}  // namespace PTL::detail
