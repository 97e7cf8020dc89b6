#include "pool/tbb/TbbBroadcast.hh"

#include "PTL/ThreadPool.hh"
#include "PTL/detail/os/ForkGeneration.hh"
#include "PTL/detail/os/Mutex.hh"
#include "support/FirstException.hh"

#include <tbb/global_control.h>
#include <tbb/task.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <exception>
#include <latch>
#include <memory>
#include <stdexcept>
#include <utility>

namespace PTL::detail {
namespace {

/// The shared state of one broadcast, which consists of one oneTBB task for each thread.
///
/// oneTBB cannot send a task to a given thread. Each task therefore blocks at a barrier until all
/// have started, so that no thread runs two of them. The tasks share ownership of this object,
/// because `wait` can return before the last `count_down` has.
class BroadcastBarrier {
public:
    explicit BroadcastBarrier(std::size_t thread_count)
        : started_latch_(static_cast<std::ptrdiff_t>(thread_count)),
          completed_latch_(static_cast<std::ptrdiff_t>(thread_count)) {}

    /// Waits for the other tasks, and then calls `fn`. Each task calls this once.
    void arrive_and_call(const std::function<void()>& fn) noexcept {
        started_latch_.arrive_and_wait();
        std::exception_ptr exception;
        try {
            fn();
        } catch (...) {
            exception = std::current_exception();
        }
        // Outside the handler, so that this thread retains no reference to a stored exception.
        if (exception)
            first_exception_.record_or_report(std::move(exception), "a task on each thread");
        completed_latch_.count_down();
    }

    /// Blocks until all calls have returned, and rethrows the first exception.
    void wait() {
        // `try_wait` comes last because ThreadSanitizer sees its acquire load. That of `wait` may
        // be in the uninstrumented libstdc++.
        while (!completed_latch_.try_wait()) completed_latch_.wait();
        first_exception_.rethrow_if_set();
    }

private:
    std::latch started_latch_;
    std::latch completed_latch_;
    FirstException first_exception_;
};

}  // namespace

void throw_if_tbb_is_from_parent_process() {
    static const ForkGeneration first_use_generation;
    if (!first_use_generation.is_stale()) return;
    throw std::logic_error(
        "PTL: cannot create a pool with use_tbb in this forked process, because oneTBB's threads "
        "exist only in its parent; set use_tbb to false");
}

bool is_in_tbb_task() noexcept {
    return tbb::task::current_context() != nullptr;
}

std::size_t get_tbb_thread_count() {
    // The limit includes the main thread. At a limit of 1, oneTBB still starts one thread for
    // enqueued tasks. The upper bound leaves worker indices free for temporary workers.
    using Control = tbb::global_control;
    const std::size_t max_parallelism = Control::active_value(Control::max_allowed_parallelism);
    return std::clamp<std::size_t>(max_parallelism, 2, ThreadPool::max_size / 4) - 1;
}

void run_on_each_tbb_thread(const std::function<void()>& fn) {
    PTL_ASSERT(!is_in_tbb_task());
    // Two concurrent broadcasts could each block some of the threads, and so deadlock.
    static Mutex broadcast_mutex;
    const LockGuard lock(broadcast_mutex);

    const std::size_t thread_count = get_tbb_thread_count();
    const auto barrier = std::make_shared<BroadcastBarrier>(thread_count);
    tbb::task_arena arena(static_cast<int>(thread_count) + 1);  // One slot is for a main thread.
    for (std::size_t i = 0; i < thread_count; ++i)
        arena.enqueue([barrier, &fn] { barrier->arrive_and_call(fn); });
    barrier->wait();
}

}  // namespace PTL::detail
