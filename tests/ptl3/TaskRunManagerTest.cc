#include "tests/harness/Harness.hh"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace test {
namespace {

using PTL::TaskRunManager;

/// Binds references to the protected members, as Geant4's run manager does.
class SimulationManager : public TaskRunManager {
public:
    SimulationManager() : TaskRunManager(is_tbb_backend()) { task_queue = &user_queue_; }

    void Initialize(std::uint64_t thread_count) override {
        ++initialization_count;
        TaskRunManager::Initialize(thread_count);
    }

    bool& is_initialized = m_is_initialized;
    PTL::ThreadPool*& pool = m_thread_pool;
    PTL::VUserTaskQueue*& task_queue = m_task_queue;
    PTL::TaskManager*& task_manager = m_task_manager;
    int initialization_count = 0;

private:
    PTL::UserTaskQueue user_queue_{4};
};

TEST(TaskRunManager, CreatesResizesAndDeletesPool) {
    SimulationManager manager;
    EXPECT_FALSE(manager.IsInitialized());
    EXPECT_EQ(manager.GetNumberOfThreads(), 0);

    for (const int thread_count : {2, 4, 1}) {
        manager.Initialize(static_cast<std::uint64_t>(thread_count));
        EXPECT_TRUE(manager.is_initialized);
        EXPECT_EQ(manager.GetNumberOfThreads(), thread_count);
        EXPECT_EQ(manager.pool->is_tbb_threadpool(), is_tbb_backend());
        const auto task = manager.GetTaskManager()->async(std::plus<>{}, thread_count, 1);
        EXPECT_EQ(task->get(), thread_count + 1);
    }
    manager.pool->destroy_threadpool();
    manager.Terminate();
    EXPECT_FALSE(manager.is_initialized);
    EXPECT_EQ(manager.GetThreadPool(), nullptr);
    EXPECT_EQ(manager.task_manager, nullptr);
}

TEST(TaskRunManager, FirstInstanceIsMasterAndProvidesDefaultPool) {
    {
        SimulationManager first_manager;
        const SimulationManager second_manager;
        EXPECT_EQ(TaskRunManager::GetMasterRunManager(), &first_manager);
        PTL::ThreadPool* const task_pool = PTL::async(get_current_pool).get();
        EXPECT_EQ(task_pool, first_manager.pool);
        EXPECT_EQ(PTL::TaskGroup<void>().pool(), first_manager.pool);
        EXPECT_EQ(first_manager.initialization_count, 1);
    }
    EXPECT_EQ(PTL::async(std::plus<>{}, 1, 2).get(), 3);
}

TEST(TaskRunManager, GetInstanceCreatesMasterThatDrainsAtExit) {
    const auto exit_with_pending_continuation = [] {
        TaskRunManager::GetInstance()->Initialize(2);
        // The first task completes only when this thread is blocked in the exit handler.
        PTL::async(wait_until_other_threads_sleep).then([] {
            std::cerr << PTL::default_pool().size() << " workers";
        });
        std::exit(0);
    };
    EXPECT_EXIT(exit_with_pending_continuation(), testing::ExitedWithCode(0), "2 workers");
}

/// Its `Initialize` waits until each worker has called `default_pool`.
class BroadcastingManager : public TaskRunManager {
public:
    /// If `assigns_pool` is true, `Initialize` assigns `m_thread_pool` instead of calling the base.
    explicit BroadcastingManager(bool assigns_pool)
        : TaskRunManager(is_tbb_backend()), assigns_pool_(assigns_pool) {}

    void Initialize(std::uint64_t /*thread_count*/) override {
        if (assigns_pool_) {
            m_thread_pool = new PTL::ThreadPool(2);
        } else {
            TaskRunManager::Initialize(2);
        }
        m_thread_pool->execute_on_all_threads(
            [this] { EXPECT_EQ(&PTL::default_pool(), m_thread_pool); });
    }

private:
    bool assigns_pool_;
};

TEST(TaskRunManager, WorkersCanCallDefaultPoolDuringInitializeOnDemand) {
    for (const bool assigns_pool : {false, true}) {
        BroadcastingManager manager(assigns_pool);
        PTL::ThreadPool* const task_pool = PTL::async(get_current_pool).get();
        EXPECT_EQ(task_pool, manager.GetThreadPool());
    }
}

TEST(TaskRunManager, ExternalThreadsWaitForInitializeOnDemand) {
    struct SlowManager : TaskRunManager {
        void Initialize(std::uint64_t /*thread_count*/) override {
            TaskRunManager::Initialize(1);
            has_pool = true;
            // Gives the other thread the chance to return from `default_pool` too early.
            sleep_for_observation_window();
            is_complete = true;
        }
        std::atomic<bool> has_pool{false};
        std::atomic<bool> is_complete{false};
    } manager;
    run_on_threads(2, [&](int thread_index) {
        if (thread_index == 1) {
            ASSERT_TRUE(wait_until([&] { return manager.has_pool.load(); }));
        }
        PTL::default_pool();
        EXPECT_TRUE(manager.is_complete);
    });
}

// A look-up that reads the deleted pool is a data race here, which ThreadSanitizer reports.
TEST(TaskRunManager, TerminateIsSafeDuringLookupsOfDefaultScheduler) {
    TaskRunManager manager(is_tbb_backend());
    manager.Initialize(1);
    PTL::Promise<void> promise;
    PTL::TaskGroup<void> group;  // It names no pool, so `pending` looks up the default scheduler.
    group.exec([&] { return promise.get_future(); });

    std::atomic<bool> is_restarting{true};
    run_on_threads(2, [&](int thread_index) {
        if (thread_index != 0) {
            while (is_restarting) ASSERT_GE(group.pending(), 1);
            return;
        }
        for (int round = 0; round < 50; ++round) {
            manager.Terminate();
            manager.Initialize(1);
            EXPECT_EQ(&PTL::default_pool(), manager.GetThreadPool());
        }
        is_restarting = false;
    });
    promise.set_value();
    group.join();
}

}  // namespace
}  // namespace test
