#include "PTL/ThreadPool.hh"

#include "PTL/Threading.hh"
#include "host/CpuBudget.hh"
#include "host/Topology.hh"
#include "pool/ThreadDataSlot.hh"
#include "pool/ThreadProvider.hh"
#include "profile/Profile.hh"
#include "scheduler/Worker.hh"
#include "tasks/WorkerLoop.hh"

#include <atomic>
#include <format>
#include <stdexcept>
#include <utility>

namespace PTL {
namespace {

/// The default `Config::set_affinity`: returns the next of the allowed CPUs, round-robin. All pools
/// share the counter, so that the workers of several small pools get different CPUs.
std::intmax_t select_next_cpu(std::intmax_t /*worker_index*/) {
    static std::atomic<std::size_t> pinned_worker_count{0};
    const auto limits = detail::CpuLimits::query_limits();
    const std::size_t cpu_index = detail::get_worker_cpu_index(limits, pinned_worker_count++);
    return detail::order_by_physical_core(limits.allowed_cpus)[cpu_index];
}

}  // namespace

inline namespace v4 {

static_assert(ThreadPool::max_size == detail::max_worker_count);

ThreadPool::ThreadPool() : ThreadPool(Config{}) {}

// The default of `pool_size` is not evaluated here, so an invalid PTL_NUM_THREADS does not throw.
ThreadPool::ThreadPool(size_type worker_count) : ThreadPool(Config{.pool_size = worker_count}) {}

ThreadPool::ThreadPool(const Config& config)
    : scheduler_(detail::Scheduler::create(*this, detail::task_callbacks)) {
    try {
        detail::start_profiling();
        provider_ = config.use_tbb ? detail::make_tbb_thread_provider(scheduler_, config)
                                   : detail::make_native_thread_provider(scheduler_, config);
        if (config.init) resize(config.pool_size);
        detail::install_creator_thread_data(*scheduler_);
    } catch (...) {
        if (provider_) provider_->stop();
        scheduler_->detach_pool();
        throw;
    }
}

ThreadPool::~ThreadPool() {
    destroy_threadpool();
    detail::restore_worker_thread_data(*scheduler_);
    scheduler_->detach_pool();
}

ThreadPool::size_type ThreadPool::size() const noexcept {
    return provider_->get_size();
}

bool ThreadPool::is_tbb_threadpool() const noexcept {
    return provider_->uses_tbb();
}

bool ThreadPool::is_main() const noexcept {
    return provider_->is_creator_thread();
}

ThreadPool::Counters ThreadPool::counters() const noexcept {
    Counters totals;
    for (detail::Worker* worker : scheduler_->get_workers()) {
        totals.tasks += worker->get_executed_count();
        totals.steals += worker->get_metrics().get_steal_count();
        totals.idle_time += worker->get_metrics().get_idle_time();
    }
    return totals;
}

void ThreadPool::add_task(const std::shared_ptr<VTask>& task) {
    if (!task) throw std::invalid_argument("PTL: ThreadPool::add_task was called with a null task");
    task->enqueue(*scheduler_, task);
}

void ThreadPool::execute_on_threads(const std::set<std::thread::id>* selected_threads,
                                    const std::function<void()>& fn) {
    scheduler_->throw_if_from_parent_process();
    provider_->run_on_each_thread(selected_threads, fn);
}

void ThreadPool::resize(size_type worker_count) {
    if (worker_count > max_size) {
        throw std::invalid_argument(
            std::format("PTL: a ThreadPool of {} workers is too large; the limit is {}",
                        worker_count, max_size));
    }
    provider_->resize(worker_count);
}

ThreadPool::size_type ThreadPool::initialize_threadpool(size_type worker_count) {
    resize(worker_count);
    return size();
}

ThreadPool::size_type ThreadPool::destroy_threadpool() {
    provider_->stop();
    return 0;
}

void ThreadPool::set_initialization(initialize_func_t initializer) {
    provider_->set_initializer(std::move(initializer));
}

void ThreadPool::set_finalization(finalize_func_t finalizer) {
    provider_->set_finalizer(std::move(finalizer));
}

std::uintmax_t ThreadPool::get_this_thread_id() noexcept {
    return static_cast<std::uintmax_t>(GetThreadId());
}

ThreadPool::affinity_func_t& ThreadPool::affinity_functor() {
    // It is never destroyed, because exit handlers and static destructors may create pools.
    static auto* const functor = new affinity_func_t(select_next_cpu);
    return *functor;
}

}  // namespace v4

void detail::set_worker_binding_hook(ThreadPool& pool, std::function<void(std::size_t)> hook) {
    pool.scheduler_->throw_if_from_parent_process();
    pool.provider_->set_binding_hook(std::move(hook));
}

}  // namespace PTL
