#include "PTL/detail/os/AllocationRetry.hh"

#include "tests/harness/Expectations.hh"

#include <memory>
#include <new>
#include <stdexcept>
#include <vector>

namespace test {
namespace {

using PTL::detail::retry_on_bad_alloc;

/// Throws `std::bad_alloc` for every other allocation.
template <class T>
struct IntermittentAllocator : std::allocator<T> {
    static inline int attempt_count = 0;

    T* allocate(std::size_t count) {
        if (++attempt_count % 2 == 1) throw std::bad_alloc();
        return std::allocator<T>::allocate(count);
    }
};

TEST(AllocationRetry, RepeatsCallUntilItSucceeds) {
    int attempt_count = 0;
    const auto succeed_on_third_attempt = [&] {
        if (++attempt_count < 3) throw std::bad_alloc();
        return attempt_count;
    };
    EXPECT_EQ(retry_on_bad_alloc(succeed_on_third_attempt), 3);
}

TEST(AllocationRetry, DoesNotRetryOtherExceptions) {
    int attempt_count = 0;
    const auto throw_other_error = [&] {
        ++attempt_count;
        throw std::length_error("too long");
    };
    EXPECT_THROW(retry_on_bad_alloc(throw_other_error), std::length_error);
    EXPECT_EQ(attempt_count, 1);
}

TEST(AllocationRetry, StopsAfterTwoThousandAttempts) {
    EXPECT_TRUE(PTL::detail::wait_before_allocation_retry(1999));
    EXPECT_FALSE(PTL::detail::wait_before_allocation_retry(2000));
}

TEST(AllocationRetry, AllocatorHidesTransientFailuresFromContainer) {
    const std::vector<int> expected = make_iota_vector(10);
    const std::vector<int, PTL::detail::RetryingAllocator<int, IntermittentAllocator>> copy(
        expected.begin(), expected.end());
    EXPECT_THAT(copy, testing::ElementsAreArray(expected));
    EXPECT_GE(IntermittentAllocator<int>::attempt_count, 2);
}

}  // namespace
}  // namespace test
