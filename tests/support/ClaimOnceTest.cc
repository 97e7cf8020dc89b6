#include "PTL/detail/support/ClaimOnce.hh"

#include "tests/harness/Expectations.hh"
#include "tests/harness/Threads.hh"

#include <atomic>
#include <stdexcept>
#include <vector>

namespace test {
namespace {

using PTL::detail::ClaimOnce;

TEST(ClaimOnce, ThrowsForSecondClaimUntilReset) {
    ClaimOnce flag;
    const auto claim = [&] { flag.claim_or_throw<std::logic_error>("called twice"); };
    EXPECT_FALSE(flag.is_claimed());
    claim();
    EXPECT_TRUE(flag.is_claimed());
    EXPECT_THAT(claim, throws_with_message<std::logic_error>("called twice"));
    flag.reset();
    EXPECT_NO_THROW(claim());
}

TEST(ClaimOnce, SucceedsForExactlyOneConcurrentCaller) {
    std::vector<ClaimOnce> flags(10'000);
    std::atomic<std::size_t> success_count{0};
    run_on_threads(4, [&](int /*thread_index*/) {
        for (ClaimOnce& flag : flags) success_count += flag.try_claim() ? 1 : 0;
    });
    EXPECT_EQ(success_count, flags.size());
}

}  // namespace
}  // namespace test
