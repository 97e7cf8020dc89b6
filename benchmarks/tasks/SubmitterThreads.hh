#pragma once

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

namespace bench {

/// Threads that belong to no library's pool. They are reused, so their creation is not timed.
/// One controlling thread calls the member functions. It meets the submitter threads at `barrier_`
/// before and after each job, which also orders all accesses to `job_`.
class SubmitterThreads {
public:
    static constexpr std::size_t thread_count = 4;

    SubmitterThreads() {
        for (std::size_t i = 0; i < thread_count; ++i)
            threads_.emplace_back([this, i] { run_thread_loop(i); });
    }

    ~SubmitterThreads() {
        job_ = nullptr;  // An empty job makes the threads exit.
        barrier_.arrive_and_wait();
    }

    SubmitterThreads(const SubmitterThreads&) = delete;
    SubmitterThreads& operator=(const SubmitterThreads&) = delete;

    /// Calls `job(thread_index)` on all threads concurrently, and waits until all calls return.
    void run_job(std::function<void(std::size_t)> job) {
        job_ = std::move(job);
        barrier_.arrive_and_wait();
        barrier_.arrive_and_wait();
    }

private:
    void run_thread_loop(std::size_t thread_index) {
        for (barrier_.arrive_and_wait(); job_; barrier_.arrive_and_wait()) {
            job_(thread_index);
            barrier_.arrive_and_wait();
        }
    }

    std::function<void(std::size_t)> job_;
    std::barrier<> barrier_{thread_count + 1};
    std::vector<std::jthread> threads_;
};

}  // namespace bench
