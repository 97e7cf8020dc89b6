// Tests of `Promise`.

#include "tests/harness/Harness.hh"

#include <exception>
#include <stdexcept>
#include <utility>

namespace test {
namespace {

using PTL::Future;
using PTL::Promise;

TEST(Promise, PropagatesException) {
    Promise<int> promise;
    promise.set_exception(std::make_exception_ptr(std::runtime_error("no reply")));
    EXPECT_THAT([&] { promise.get_future().get(); },
                throws_with_message<std::runtime_error>("no reply"));
}

TEST(Promise, RejectsNullExceptionAndRemainsUnset) {
    Promise<int> promise;
    EXPECT_THAT([&] { promise.set_exception(nullptr); },
                throws_with_message<std::invalid_argument>("null exception_ptr"));
    promise.set_value(1);
    EXPECT_EQ(promise.get_future().get(), 1);
}

TEST(Promise, BreaksWhenDestroyedOrReplaced) {
    Future<int> future = Promise<int>().get_future();
    EXPECT_THROW(future.get(), PTL::BrokenPromise);

    Promise<int> promise;
    future = promise.get_future();
    promise = Promise<int>();
    EXPECT_THROW(future.get(), PTL::BrokenPromise);
}

TEST(Promise, ThrowsOnSecondSetOrGetFuture) {
    Promise<int> promise;
    Future<int> future = promise.get_future();
    promise.set_value(1);
    EXPECT_THAT([&] { promise.set_value(2); },
                throws_with_message<std::logic_error>("already been set"));
    EXPECT_THAT([&] { promise.get_future(); },
                throws_with_message<std::logic_error>("called twice"));
    EXPECT_EQ(future.get(), 1);
}

TEST(Promise, RunsLongContinuationChainWithZeroWorkers) {
    constexpr int chain_length = 100'000;
    TestPool pool(0);
    Promise<int> promise;
    Future<int> chain = promise.get_future();
    for (int i = 0; i < chain_length; ++i)
        chain = chain.then(pool, [](int value) { return value + 1; });
    promise.set_value(0);
    EXPECT_EQ(chain.get(), chain_length);
}

}  // namespace
}  // namespace test
