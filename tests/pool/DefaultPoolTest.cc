#include "PTL/detail/scheduler/DefaultScheduler.hh"
#include "pool/DefaultPool.hh"
#include "tests/harness/Harness.hh"

namespace test {
namespace {

using PTL::detail::find_default_scheduler;
using PTL::detail::get_pool_scheduler;

/// Is the default pool's provider during its lifetime.
class FakePoolProvider final : public PTL::detail::DefaultPoolProvider {
public:
    FakePoolProvider() { PTL::detail::register_default_pool_provider(*this); }
    ~FakePoolProvider() { PTL::detail::unregister_default_pool_provider(); }

    FakePoolProvider(const FakePoolProvider&) = delete;
    FakePoolProvider& operator=(const FakePoolProvider&) = delete;

    PTL::ThreadPool* find_pool() noexcept override { return pool ? &*pool : nullptr; }
    bool should_stop_at_exit() const noexcept override { return false; }

    void initialize_pool() override {
        ++initialization_count;
        if (should_create_pool) pool.emplace(1);
    }

    std::optional<PTL::ThreadPool> pool;
    bool should_create_pool = true;
    int initialization_count = 0;
};

TEST(DefaultPool, InitializesProviderOnceOnFirstUse) {
    FakePoolProvider provider;
    EXPECT_EQ(find_default_scheduler(), nullptr);
    EXPECT_EQ(provider.initialization_count, 0);

    const PTL::ThreadPool* const pool = &PTL::default_pool();
    EXPECT_EQ(pool, provider.find_pool());
    EXPECT_EQ(&PTL::default_pool(), pool);
    EXPECT_EQ(provider.initialization_count, 1);
    EXPECT_EQ(find_default_scheduler().get(), get_pool_scheduler(pool));
}

TEST(DefaultPool, UsesLibraryPoolUnlessProviderHasPool) {
    const PTL::ThreadPool* const library_pool = &PTL::default_pool();
    {
        FakePoolProvider provider;
        provider.should_create_pool = false;
        EXPECT_EQ(&PTL::default_pool(), library_pool);
        provider.should_create_pool = true;
        EXPECT_NE(&PTL::default_pool(), library_pool);
    }
    EXPECT_EQ(&PTL::default_pool(), library_pool);
    EXPECT_EQ(find_default_scheduler().get(), get_pool_scheduler(library_pool));
}

TEST(DefaultPool, FindsNoSchedulerAfterProviderDeletesPool) {
    FakePoolProvider provider;
    PTL::async([] {}).get();
    provider.pool.reset();
    EXPECT_EQ(find_default_scheduler(), nullptr);

    const PTL::ThreadPool* const second_pool = &PTL::default_pool();
    EXPECT_EQ(provider.initialization_count, 2);
    EXPECT_EQ(find_default_scheduler().get(), get_pool_scheduler(second_pool));
}

}  // namespace
}  // namespace test
