// The default back end, in which each worker has a thread of its own.

#include "PTL/Failure.hh"
#include "PTL/detail/tasks/GroupTask.hh"
#include "os/Thread.hh"
#include "pool/StartupLatch.hh"
#include "pool/ThreadProvider.hh"
#include "scheduler/Worker.hh"
#include "support/FirstException.hh"
#include "support/SpinWait.hh"
#include "tasks/WorkerLoop.hh"
#include "tasks/wait/WorkerExitWait.hh"

#include <deque>
#include <format>
#include <string>
#include <system_error>
#include <utility>

namespace PTL::detail {
namespace {

/// Starts one permanent thread for each worker: `threads_[i]` runs the worker with index `i`.
///
/// Only the thread that holds `resize_mutex_` starts or joins threads. Each worker thread holds a
/// reference to the provider. If a task destroys its own pool, no thread joins the workers: the
/// last one to exit destroys the provider, which detaches all of them.
class NativeThreadProvider final : public ThreadProvider {
public:
    using ThreadProvider::ThreadProvider;

    void run_on_each_thread(const ThreadIds* selected_threads, const Hook& fn) override {
        const auto is_selected = [&](std::thread::id thread) {
            return !selected_threads || selected_threads->contains(thread);
        };
        const auto call_if_selected = [&] {
            if (is_selected(std::this_thread::get_id())) fn();
        };
        const GroupTask<decltype(call_if_selected), DiscardSink> body(std::in_place,
                                                                      call_if_selected);
        GroupState group(&get_scheduler());
        // If the caller is a task, a worker may be waiting for it, and must respond during the
        // wait.
        Mailbox::AffinityTask affinity_task{.task = {},
                                            .runs_during_wait = thread_context.frame != nullptr};
        affinity_task.task.assign(TaskScopePtr::for_group(group), body);

        for (Worker* worker : get_scheduler().get_workers()) {
            if (worker == Worker::get_current() || !is_selected(worker->get_thread_id())) continue;
            group.add_task_count();
            // The mailbox is closed if the worker has exited or is still starting.
            if (!worker->post_affinity_task(affinity_task)) group.complete_tasks(1);
        }
        if (thread_context.scheduler == &get_scheduler()) group.execute_inline(body);
        group.join();
    }

private:
    void set_size(std::size_t worker_count) PTL_REQUIRES(resize_mutex_) override {
        PTL_ASSERT(worker_count != 0);
        if (worker_count > threads_.size()) {
            grow_to(worker_count);
        } else {
            shrink_to(worker_count);
        }
    }

    void wait_until_closed() noexcept PTL_REQUIRES(resize_mutex_) override {
        PTL_ASSERT(get_idle_workers().is_draining());
        join_threads_from(0);
    }

    std::size_t get_caller_index() override {
        PTL_ASSERT(thread_context.scheduler == &get_scheduler());
        return Worker::get_current()->get_index();
    }

    /// Starts workers until there are `worker_count`, and waits for their initializers. If any
    /// fails, removes all the new workers and throws.
    void grow_to(std::size_t worker_count) PTL_REQUIRES(resize_mutex_) {
        const std::size_t old_size = threads_.size();
        const auto latch = std::make_shared<StartupLatch>(worker_count - old_size);
        if (old_size == 0) get_idle_workers().open_pool();

        FirstException first_exception;
        if (std::exception_ptr exception = start_threads(worker_count, latch)) {
            first_exception.record_or_report(std::move(exception), initializer_origin);
            latch->cancel_arrivals(worker_count - threads_.size());
        }
        const StartupLatch::Results results = latch->wait();
        for (const std::exception_ptr& exception : results.exceptions) {
            // An initializer often fails in the same way on every worker; omit those duplicates.
            if (first_exception.record(exception) &&
                get_exception_message(exception) != get_exception_message(first_exception.get()))
                report_failure(initializer_origin, exception);
        }
        if (!first_exception.get()) return;

        if (old_size != 0) {
            shrink_to(old_size);
        } else {
            close_after_failed_start(results.ready_count);
        }
        first_exception.rethrow_if_set();
    }

    /// Starts threads until there are `worker_count`. Returns the exception that stopped it, or
    /// null.
    std::exception_ptr start_threads(std::size_t worker_count,
                                     const std::shared_ptr<StartupLatch>& latch) noexcept
        PTL_REQUIRES(resize_mutex_) {
        try {
            while (threads_.size() < worker_count) {
                Worker& worker = get_scheduler().get_or_create_worker(threads_.size());
                worker.clear_stop_request();
                threads_.emplace_back([this, keep_alive = shared_from_this(), &worker, latch] {
                    run_worker_thread(worker, *latch);
                });
            }
            return nullptr;
        } catch (const std::system_error& error) {
            const std::size_t started_count = threads_.size();
            const std::string message = retry_on_bad_alloc([&] {
                return std::format(
                    "PTL: cannot start worker {} of {}; use a smaller pool, or raise the system's "
                    "limits on threads and address space",
                    started_count + 1, worker_count);
            });
            return create_exception_ptr<std::system_error>(error.code(), message);
        } catch (...) {
            return std::current_exception();
        }
    }

    /// Closes a pool that `grow_to` has opened, and in which only `ready_count` workers started.
    /// Runs the tasks that other threads submitted while it was open.
    void close_after_failed_start(std::size_t ready_count) noexcept PTL_REQUIRES(resize_mutex_) {
        // A draining pool is normally closed by its last worker.
        if (ready_count == 0) get_idle_workers().close_empty_pool();
        get_idle_workers().begin_draining();
        wait_until_closed();
        get_scheduler().run_all_on_caller();
    }

    /// Stops the workers whose index is at least `worker_count`, and joins their threads.
    void shrink_to(std::size_t worker_count) noexcept PTL_REQUIRES(resize_mutex_) {
        for (std::size_t index = worker_count; index < threads_.size(); ++index)
            get_scheduler().get_workers()[index]->request_stop();
        join_threads_from(worker_count);
    }

    /// Joins and removes the threads whose index is at least `first_index`. Their workers must have
    /// a stop request, or the pool must be draining.
    void join_threads_from(std::size_t first_index) noexcept PTL_REQUIRES(resize_mutex_) {
        wait_for_worker_exit(get_scheduler(), first_index);
        for (SpinWait spin_wait; threads_.size() > first_index; threads_.pop_back()) {
            while (!threads_.back().try_join() && spin_wait.spin_once()) continue;
            threads_.back().join();
        }
    }

    /// The main function of the thread that runs `worker`.
    void run_worker_thread(Worker& worker, StartupLatch& latch) noexcept {
        const std::size_t worker_index = worker.get_index();
        os::set_thread_name(format_worker_name(worker_index));
        configure_thread(worker_index);
        WorkerThreadScope scope(*this);
        worker.attach_thread();
        if (std::exception_ptr exception = run_initializer(worker_index)) {
            drain_and_detach(worker);
            return latch.arrive(std::move(exception));
        }
        worker.get_mailbox().open();
        get_idle_workers().register_worker();
        latch.arrive(nullptr);

        scope.set_within_task(true);
        run_worker_loop(worker, /*is_resumed=*/false);
        drain_and_detach(worker);
        scope.set_within_task(false);

        get_idle_workers().unregister_worker();
        run_finalizer();
    }

    std::deque<os::Thread> threads_ PTL_GUARDED_BY(resize_mutex_);
};

}  // namespace

std::shared_ptr<ThreadProvider> make_native_thread_provider(
    const std::shared_ptr<Scheduler>& scheduler, const ThreadPool::Config& config) {
    return std::make_shared<NativeThreadProvider>(scheduler, config);
}

}  // namespace PTL::detail
