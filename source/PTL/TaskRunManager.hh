/// \file
/// `PTL::TaskRunManager`, from the PTL 3 interface.
#pragma once

#include "PTL/TaskManager.hh"
#include "PTL/ThreadPool.hh"

#include <cstddef>
#include <cstdint>

namespace PTL::detail {
class MasterRegistry;
}

namespace PTL {
inline namespace v4 {

/// Owns a pool and a `TaskManager` for it. It is a base class for an application's run manager.
///
/// A manager that is constructed while there is no master becomes the *master*. The pool of the
/// master is the default pool, and `default_pool` calls its `Initialize` if it has no pool yet.
///
/// \code
/// PTL::TaskRunManager run_manager;
/// run_manager.Initialize(4);
/// PTL::async([] {}).get();  // Runs on run_manager.GetThreadPool().
/// run_manager.Terminate();
/// \endcode
class PTL_API TaskRunManager {
public:
    /// Creates a manager without a pool. `use_tbb` is the `ThreadPool::Config::use_tbb` of the pool
    /// that `Initialize` creates.
    explicit TaskRunManager(bool use_tbb = false);

    /// Drains and deletes the pool. It does not call an override of `Terminate`.
    virtual ~TaskRunManager();

    /// A manager can be neither copied nor moved.
    TaskRunManager(const TaskRunManager&) = delete;
    TaskRunManager& operator=(const TaskRunManager&) = delete;

    /// Creates a pool of `thread_count` workers and its `TaskManager`, or resizes the existing
    /// pool.
    virtual void Initialize(std::uint64_t thread_count = ThreadPool::get_default_size());

    /// Drains the pool, and deletes it and its `TaskManager`. `Initialize` may be called again.
    virtual void Terminate();

    /// Returns the number of workers in the pool, or 0 if there is no pool.
    virtual int GetNumberOfThreads() const;

    /// Returns the number of workers in the pool, whether busy or idle, or 0 if there is no pool.
    virtual std::size_t GetNumberActiveThreads() const;

    /// Returns the pool, or null before `Initialize` and after `Terminate`.
    ThreadPool* GetThreadPool() const noexcept { return m_thread_pool; }

    /// Returns the `TaskManager` of the pool, or null before `Initialize` and after `Terminate`.
    TaskManager* GetTaskManager() const noexcept { return m_task_manager; }

    /// Returns true from `Initialize` until `Terminate`.
    bool IsInitialized() const noexcept { return m_is_initialized; }

    /// Returns the master. If there is none, creates `TaskRunManager(use_tbb)`, whose pool the
    /// library drains when the program exits.
    static TaskRunManager* GetInstance(bool use_tbb = false);

    /// Returns `GetInstance(use_tbb)`.
    static TaskRunManager* GetMasterRunManager(bool use_tbb = false) {
        return GetInstance(use_tbb);
    }

protected:
    bool m_is_initialized = false;           ///< The result of `IsInitialized`.
    ThreadPool* m_thread_pool = nullptr;     ///< The pool, which `Terminate` deletes.
    VUserTaskQueue* m_task_queue = nullptr;  ///< Passed to the pool, and never deleted.
    TaskManager* m_task_manager = nullptr;   ///< Deleted by `Terminate`.

private:
    friend class detail::MasterRegistry;

    bool use_tbb_;
};

}  // namespace v4
}  // namespace PTL
