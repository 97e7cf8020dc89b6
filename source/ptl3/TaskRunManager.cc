// `default_pool` reads the master's `m_thread_pool` from any thread without a lock. The PTL 3
// interface requires that member to be a plain pointer, so it is written through `std::atomic_ref`.

#include "PTL/TaskRunManager.hh"

#include "ptl3/MasterRegistry.hh"

#include <atomic>
#include <utility>

namespace PTL::inline v4 {

TaskRunManager::TaskRunManager(bool use_tbb) : use_tbb_(use_tbb) {
    detail::MasterRegistry::get_instance().try_register_master(*this);
}

TaskRunManager::~TaskRunManager() {
    // Drain first, so that the pool is still the default pool while its last tasks run.
    if (m_thread_pool) m_thread_pool->destroy_threadpool();
    detail::MasterRegistry::get_instance().unregister_master(*this);
    TaskRunManager::Terminate();
}

void TaskRunManager::Initialize(std::uint64_t thread_count) {
    if (m_thread_pool) {
        m_thread_pool->resize(thread_count);
    } else {
        const ThreadPool::Config config{
            .use_tbb = use_tbb_, .pool_size = thread_count, .task_queue = m_task_queue};
        std::atomic_ref(m_thread_pool).store(new ThreadPool(config));
    }
    if (!m_task_manager) m_task_manager = new TaskManager(m_thread_pool);
    m_is_initialized = true;
}

void TaskRunManager::Terminate() {
    m_is_initialized = false;
    if (m_thread_pool) m_thread_pool->destroy_threadpool();
    delete std::exchange(m_task_manager, nullptr);
    delete std::atomic_ref(m_thread_pool).exchange(nullptr);
}

int TaskRunManager::GetNumberOfThreads() const {
    return static_cast<int>(TaskRunManager::GetNumberActiveThreads());
}

std::size_t TaskRunManager::GetNumberActiveThreads() const {
    return m_thread_pool ? m_thread_pool->size() : 0;
}

TaskRunManager* TaskRunManager::GetInstance(bool use_tbb) {
    return &detail::MasterRegistry::get_instance().get_or_create_master(use_tbb);
}

}  // namespace PTL::inline v4
