#include "scheduler/ProducerToken.hh"

#include "os/ThreadLocal.hh"
#include "scheduler/Scheduler.hh"

#include <algorithm>
#include <list>
#include <memory>

namespace PTL::detail {
namespace {

/// One thread's exclusive right to push to one injection queue.
///
/// The token keeps the scheduler alive, because a task can complete, and its pool can be destroyed,
/// before the call that submitted the task returns.
class ProducerToken {
public:
    explicit ProducerToken(Scheduler& scheduler)
        : scheduler_(scheduler.shared_from_this()),
          node_(scheduler.get_injection_queues().acquire_node()) {}
    ~ProducerToken() { node_.release(); }

    ProducerToken(const ProducerToken&) = delete;
    ProducerToken& operator=(const ProducerToken&) = delete;

    const Scheduler* get_scheduler() const noexcept { return scheduler_.get(); }

    void submit_task(const TaskEntry& task) {
        InjectionQueue& queue = node_.queue;
        if (PTL_LIKELY(queue.push(task)) || scheduler_->get_idle_workers().notify_work_available())
            return;
        // The pool is closed. The task may submit to another pool, which can destroy this token,
        // so hold a separate reference. The new request makes the next push take this path too.
        const std::shared_ptr<Scheduler> scheduler = scheduler_;
        queue.request_push_notification();
        scheduler->run_queue_on_caller(queue);
    }

private:
    std::shared_ptr<Scheduler> scheduler_;
    InjectionQueueList::Node& node_;
};

/// The token that the calling thread used last.
thread_local ProducerToken* cached_token = nullptr;
/// Whether the calling thread's `ThreadProducerTokens` has been destroyed.
thread_local bool is_thread_exiting = false;

/// The tokens of one thread: one for each pool that it has submitted to.
class ThreadProducerTokens {
public:
    ThreadProducerTokens() = default;
    ThreadProducerTokens(const ThreadProducerTokens&) = delete;
    ThreadProducerTokens& operator=(const ThreadProducerTokens&) = delete;

    ~ThreadProducerTokens() {
        cached_token = nullptr;
        is_thread_exiting = true;
    }

    /// Returns the token for `scheduler`. Creating one first discards those of destroyed pools.
    ProducerToken& get_or_create_token(Scheduler& scheduler) {
        const auto found = std::ranges::find(tokens_, &scheduler, &ProducerToken::get_scheduler);
        if (found != tokens_.end()) return *found;
        tokens_.remove_if(
            [](const ProducerToken& token) { return !token.get_scheduler()->get_pool(); });
        return tokens_.emplace_front(scheduler);
    }

private:
    std::list<ProducerToken> tokens_;
};

PTL_NOINLINE void submit_slow_path(Scheduler& scheduler, const TaskEntry& task) {
    // Destructors of static and thread-local objects can submit after the thread's tokens are gone.
    if (is_thread_exiting) return ProducerToken(scheduler).submit_task(task);
    auto& tokens = os::get_thread_local<ThreadProducerTokens>();
    cached_token = nullptr;  // The next line may destroy that token and then throw.
    cached_token = &tokens.get_or_create_token(scheduler);
    cached_token->submit_task(task);
}

}  // namespace

void submit_from_external_thread(Scheduler& scheduler, const TaskEntry& task) {
    ProducerToken* const token = cached_token;
    if (PTL_LIKELY(token && token->get_scheduler() == &scheduler)) return token->submit_task(task);
    submit_slow_path(scheduler, task);
}

}  // namespace PTL::detail
