#include "scheduler/Scheduler.hh"

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Mutex.hh"
#include "os/Affinity.hh"
#include "os/AsymmetricFence.hh"
#include "scheduler/ProducerToken.hh"
#include "scheduler/Worker.hh"

#include <algorithm>
#include <bitset>
#include <map>
#include <thread>

namespace PTL::detail {
namespace {

/// The schedulers of the process by id. A continuation stores its pool's id instead of a reference.
struct SchedulerRegistry {
    Mutex mutex;
    std::map<std::uint64_t, std::weak_ptr<Scheduler>> schedulers PTL_GUARDED_BY(mutex);
};

os::ForkSafeSingleton<SchedulerRegistry> process_registry;
std::atomic<std::uint64_t> last_id{0};
std::atomic<bool> was_provider_ever_set{false};

/// Not inlined, so that the 4 KiB `TaskBatch` is off the stack while the task runs.
PTL_NOINLINE bool try_pop_one(InjectionQueue& queue, TaskEntry& task) noexcept {
    TaskBatch batch;
    if (!queue.try_pop_batch(batch, 1, 1).has_popped) return false;
    task = batch.tasks[0];
    return true;
}

}  // namespace

#ifdef PTL_ENABLE_ASSERTIONS
std::atomic<bool> always_force_publish{false};
#endif

std::shared_ptr<Scheduler> Scheduler::create(ThreadPool& pool, const TaskCallbacks& callbacks) {
    os::update_fork_generation();
    auto scheduler = std::make_shared<Scheduler>(pool, callbacks);
    SchedulerRegistry& registry = process_registry.get();
    const LockGuard lock(registry.mutex);
    std::erase_if(registry.schedulers, [](const auto& entry) { return entry.second.expired(); });
    registry.schedulers[scheduler->get_id()] = scheduler;
    return scheduler;
}

std::shared_ptr<Scheduler> Scheduler::find_by_id(std::uint64_t id) {
    if (id == 0) return nullptr;
    Scheduler* const current = thread_context.scheduler;
    if (current && current->get_id() == id) return current->shared_from_this();
    SchedulerRegistry& registry = process_registry.get();
    const LockGuard lock(registry.mutex);
    const auto entry = registry.schedulers.find(id);
    return entry == registry.schedulers.end() ? nullptr : entry->second.lock();
}

Scheduler::Scheduler(ThreadPool& pool, const TaskCallbacks& callbacks)
    : id_(++last_id),
      has_heavy_fence_(os::enable_heavy_fence()),
      cpu_count_(os::get_thread_affinity().size()),
      pool_(&pool),
      workers_(std::make_unique_for_overwrite<Worker*[]>(max_worker_count)),
      injection_queues_(has_heavy_fence_),
      callbacks_(callbacks) {}

Scheduler::~Scheduler() {
    for (Worker* worker : get_workers()) delete worker;
}

void Scheduler::submit_task(const TaskEntry& task) {
    if (thread_context.scheduler == this) return Worker::get_current()->push_task(task);
    throw_if_from_parent_process();
    submit_from_external_thread(*this, task);
}

void Scheduler::add_pending_continuation() noexcept {
    if (thread_context.scheduler == this) {
        return PendingContinuationCounter::increment_single_writer(
            Worker::get_current()->get_continuation_counter().registered_count);
    }
    ++external_continuations_.registered_count;
}

void Scheduler::remove_pending_continuation() noexcept {
    if (thread_context.scheduler == this) {
        return PendingContinuationCounter::increment_single_writer(
            Worker::get_current()->get_continuation_counter().enqueued_count);
    }
    ++external_continuations_.enqueued_count;
    // All workers may be parked with only this continuation keeping the pool open.
    if (idle_workers_.is_draining()) idle_workers_.notify_work_available();
}

bool Scheduler::has_pending_continuations() const noexcept {
    using Counter = PendingContinuationCounter;
    const auto sum_shards = [this](Counter::Count Counter::* count) {
        std::uint64_t sum = (external_continuations_.*count).load();
        for (Worker* worker : get_workers())
            sum += (worker->get_continuation_counter().*count).load();
        return sum;
    };
    // Read the enqueued count first, so that each continuation in it is also in the registered
    // count. Equal sums then mean that none was pending.
    const std::uint64_t enqueued_count = sum_shards(&Counter::enqueued_count);
    return sum_shards(&Counter::registered_count) != enqueued_count &&
           drain_waits_for_continuations_.load();
}

void Scheduler::request_push_notifications() noexcept {
    for (Worker* worker : get_workers()) worker->request_publish();
    injection_queues_.for_each([](InjectionQueue& queue) { queue.request_push_notification(); });
    os::heavy_fence();
}

bool Scheduler::has_tasks() noexcept {
    const auto is_nonempty = [](const auto& queue) { return queue.has_tasks(); };
    InjectionQueueList::Node* cursor = nullptr;
    return std::ranges::any_of(get_workers(), &Worker::has_tasks) ||
           injection_queues_.visit_until(cursor, is_nonempty) || !overflow_queue_.is_empty() ||
           replicated_slots_.visit_until(is_nonempty);
}

// The set of deque locks that this function holds is known only at run time.
void Scheduler::force_publish_all() const noexcept PTL_NO_THREAD_SAFETY_ANALYSIS {
    const std::span workers = get_workers();
    std::bitset<max_worker_count> is_locked;
    for (std::size_t i = 0; i < workers.size(); ++i)
        is_locked[i] = workers[i]->begin_forced_publish();
    if (is_locked.none()) return;
    os::heavy_fence();
    for (std::size_t i = 0; i < workers.size(); ++i) {
        if (is_locked[i]) workers[i]->finish_forced_publish();
    }
}

void Scheduler::spill_queues() noexcept {
    bool has_moved_tasks = false;
    for (Worker* worker : get_workers()) has_moved_tasks |= worker->spill_public(overflow_queue_);
    injection_queues_.for_each([&](InjectionQueue& queue) {
        TaskBatch batch;
        // Stop at the current tail, because the producer may push faster than this loop pops.
        for (const std::uint64_t tail = queue.get_tail(); queue.get_head() < tail;) {
            if (!queue.try_pop_batch(batch, 1).has_popped) {
                std::this_thread::yield();  // Another consumer is advancing to the next segment.
                continue;
            }
            overflow_queue_.push_tasks(batch.get_tasks());
            has_moved_tasks = true;
        }
    });
    if (has_moved_tasks) idle_workers_.notify_work_available();
}

void Scheduler::run_all_on_caller() noexcept {
    // A producer whose push is not seen below is notified, and then runs its task itself.
    request_push_notifications();
    for (TaskEntry task; overflow_queue_.try_pop_oldest(task);) callbacks_.run_on_caller(task);
    injection_queues_.for_each([this](InjectionQueue& queue) { run_queue_on_caller(queue); });
}

void Scheduler::run_queue_on_caller(InjectionQueue& queue) const noexcept {
    for (TaskEntry task; queue.has_tasks();) {
        if (try_pop_one(queue, task)) callbacks_.run_on_caller(task);
    }
}

Worker& Scheduler::get_or_create_worker(std::size_t index) {
    PTL_ASSERT(index <= worker_count_.load() && index < max_worker_count);
    if (index == worker_count_.load()) {
        workers_[index] = new Worker(*this, index, has_heavy_fence_, callbacks_.on_batch_steal);
        worker_count_.store(index + 1);
    }
    return *workers_[index];
}

void Scheduler::set_temporary_worker_provider(
    std::weak_ptr<TemporaryWorkerProvider> provider) noexcept {
    // `find_any_temporary_worker_provider` can already reach this scheduler through the registry.
    const LockGuard lock(process_registry.get().mutex);
    temporary_worker_provider_ = std::move(provider);
    was_provider_ever_set.store(true);
}

std::shared_ptr<TemporaryWorkerProvider> Scheduler::find_any_temporary_worker_provider() {
    SchedulerRegistry& registry = process_registry.get();
    const LockGuard lock(registry.mutex);
    for (const auto& [id, weak_scheduler] : registry.schedulers) {
        const std::shared_ptr<Scheduler> scheduler = weak_scheduler.lock();
        if (scheduler && scheduler->has_temporary_worker_provider() &&
            !scheduler->idle_workers_.is_closed())
            return scheduler->find_temporary_worker_provider();
    }
    return nullptr;
}

bool Scheduler::may_have_temporary_worker_providers() noexcept {
    return was_provider_ever_set.load();
}

void Scheduler::detach_pool() noexcept {
    pool_.store(nullptr);
    // A pool that one of its own tasks destroyed is still draining, and continuations must find it.
    if (!idle_workers_.is_closed()) return;
    SchedulerRegistry& registry = process_registry.get();
    const LockGuard lock(registry.mutex);
    registry.schedulers.erase(id_);
}

bool Scheduler::is_from_parent_process() const noexcept {
    return fork_generation_.is_stale();
}

void Scheduler::throw_if_from_parent_process() const {
    fork_generation_.throw_if_stale("ThreadPool");
}

}  // namespace PTL::detail
