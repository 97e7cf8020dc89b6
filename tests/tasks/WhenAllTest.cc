// Tests of `when_all`.

#include "tests/harness/Harness.hh"

#include <memory>
#include <string>
#include <vector>

namespace test {
namespace {

using PTL::async;
using PTL::Future;

PTL_TEST_ON_POOLS(WhenAll);

TEST_P(WhenAll, ReturnsVectorInInputOrder) {
    std::vector<PTL::Promise<std::unique_ptr<int>>> promises(3);
    std::vector<Future<std::unique_ptr<int>>> futures;
    futures.reserve(promises.size());
    for (auto& promise : promises) futures.push_back(promise.get_future());
    auto values = PTL::when_all(std::move(futures));
    for (const int index : {2, 0, 1}) {
        EXPECT_FALSE(values.ready());
        promises[static_cast<std::size_t>(index)].set_value(std::make_unique<int>(index));
    }
    using testing::Pointee;
    EXPECT_THAT(values.get(), ElementsAre(Pointee(0), Pointee(1), Pointee(2)));
}

TEST_P(WhenAll, ReturnsTupleWithoutVoidResults) {
    auto [number, text] = PTL::when_all(async(pool, [] { return 1; }), async(pool, [] {}),
                                        async(pool, [] { return std::string("two"); }))
                              .get();
    EXPECT_EQ(number, 1);
    EXPECT_EQ(text, "two");
    const Future<void> void_result = PTL::when_all(async(pool, [] {}), async(pool, [] {}));
    EXPECT_TRUE(void_result.wait_for(default_timeout));
}

TEST(WhenAll, IsReadyWithoutInputs) {
    EXPECT_TRUE(PTL::when_all(std::vector<Future<void>>()).ready());
    EXPECT_TRUE(PTL::when_all().ready());
}

}  // namespace
}  // namespace test
