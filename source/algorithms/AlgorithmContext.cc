#include "PTL/detail/algorithms/AlgorithmContext.hh"

#include "PTL/detail/algorithms/Accumulator.hh"
#include "scheduler/Scheduler.hh"

#include <format>
#include <stdexcept>
#include <utility>

namespace PTL::detail {
namespace {

/// Makes a scheduler the default of an external thread while that thread takes part in an
/// algorithm. Nested calls that name no pool then behave as they do on the pool's workers.
class ScopedDefaultScheduler {
public:
    explicit ScopedDefaultScheduler(Scheduler& scheduler) noexcept
        : previous_(std::exchange(thread_context.default_scheduler_override, &scheduler)) {}
    ~ScopedDefaultScheduler() { thread_context.default_scheduler_override = previous_; }

    ScopedDefaultScheduler(const ScopedDefaultScheduler&) = delete;
    ScopedDefaultScheduler& operator=(const ScopedDefaultScheduler&) = delete;

private:
    Scheduler* previous_;
};

}  // namespace

void run_in_pool_context(ThreadPool* pool, FunctionRef<Scheduler&> work) {
    Scheduler& scheduler = resolve_scheduler(pool);
    if (&scheduler == thread_context.scheduler) return work(scheduler);
    scheduler.throw_if_from_parent_process();

    // A worker's stack is known to be large, and an external thread's is not.
    const bool is_nested_too_deeply = is_nested_at_least(max_inline_nesting_depth) &&
                                      scheduler.get_idle_workers().get_worker_count() != 0;
    const bool is_worker_of_other_pool = thread_context.scheduler != nullptr;
    // Hooks set up per-thread state, such as a device binding, which the caller does not have.
    if (is_worker_of_other_pool || scheduler.has_hooks() || is_nested_too_deeply)
        return invoke_all(&scheduler, [&] { work(scheduler); });

    const ScopedDefaultScheduler default_scheduler(scheduler);
    work(scheduler);
}

void AlgorithmContext::record_exception() noexcept {
    is_stopped_.store(true);
    if (!is_cancellation(std::current_exception())) group_.record_current_exception();
}

void throw_negative_initial_value(std::intmax_t initial) {
    throw std::invalid_argument(
        std::format("PTL: a reduction or scan of unsigned items cannot start from {}; use a "
                    "non-negative initial value, or give the items a signed type",
                    initial));
}

}  // namespace PTL::detail
