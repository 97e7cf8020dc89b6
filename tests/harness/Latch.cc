#include "tests/harness/Latch.hh"

#include "tests/harness/Waiting.hh"

#include <gtest/gtest.h>

namespace test {

void Latch::arrive() {
    const std::lock_guard lock(mutex_);
    if (--pending_count_ == 0) count_is_zero_.notify_all();
}

void Latch::wait() {
    std::unique_lock lock(mutex_);
    const auto is_released = [this] { return pending_count_ <= 0; };
    EXPECT_TRUE(count_is_zero_.wait_for(lock, default_timeout, is_released))
        << "the latch timed out with " << pending_count_ << " arrivals pending";
}

void Latch::arrive_and_wait() {
    arrive();
    wait();
}

}  // namespace test
