#include "PTL/TaskManager.hh"

#include "PTL/detail/os/Mutex.hh"
#include "os/Fork.hh"

#include <thread>
#include <utility>
#include <vector>

namespace PTL {
namespace {

/// All existing `TaskManager` objects, oldest first, for `TaskManager::GetInstance`.
struct TaskManagerRegistry {
    struct Entry {
        TaskManager* manager;
        std::thread::id creator_thread;
    };

    detail::Mutex mutex;
    std::vector<Entry> entries PTL_GUARDED_BY(mutex);
};

os::ForkSafeSingleton<TaskManagerRegistry> task_manager_registry;

}  // namespace

inline namespace v4 {

TaskManager::TaskManager(ThreadPool* pool, bool manage_pool)
    : pool_(pool), should_stop_pool_(manage_pool) {
    TaskManagerRegistry& registry = task_manager_registry.get();
    const detail::LockGuard lock(registry.mutex);
    registry.entries.push_back({.manager = this, .creator_thread = std::this_thread::get_id()});
}

TaskManager::~TaskManager() {
    finalize();
    TaskManagerRegistry& registry = task_manager_registry.get();
    const detail::LockGuard lock(registry.mutex);
    std::erase_if(registry.entries, [this](const auto& entry) { return entry.manager == this; });
}

void TaskManager::finalize() {
    if (std::exchange(should_stop_pool_, false) && pool_) pool_->destroy_threadpool();
}

TaskManager* TaskManager::GetInstance() {
    {
        TaskManagerRegistry& registry = task_manager_registry.get();
        const detail::LockGuard lock(registry.mutex);
        for (const auto& [manager, creator_thread] : registry.entries) {
            if (creator_thread == std::this_thread::get_id() && manager->pool_) return manager;
        }
    }
    // It is never deleted, so that static destructors can use it.
    static auto* const default_pool_manager = new TaskManager(nullptr, /*manage_pool=*/false);
    return default_pool_manager;
}

}  // namespace v4
}  // namespace PTL
