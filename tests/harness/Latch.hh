/// \file
/// A latch with a timeout.
#pragma once

#include <condition_variable>
#include <mutex>

namespace test {

/// Blocks threads until `count` calls of `arrive`. The library cannot detect this kind of wait, so
/// a worker that waits here runs no other task.
class Latch {
public:
    explicit Latch(int count = 1) : pending_count_(count) {}

    void arrive();
    /// Blocks until the count is zero. Fails the test and returns after `default_timeout`.
    void wait();
    void arrive_and_wait();

private:
    std::mutex mutex_;
    std::condition_variable count_is_zero_;
    int pending_count_;
};

}  // namespace test
