#include "host/Topology.hh"

#include "tests/harness/Expectations.hh"
#include "tests/harness/ScopedEnvironment.hh"
#include "tests/harness/Subprocess.hh"

namespace test {
namespace {

using PTL::detail::order_by_physical_core;

TEST(Topology, OrdersOneCpuOfEachCoreFirst) {
#ifndef PTL_TEST_HAS_HWLOC
    GTEST_SKIP() << "the library was built without hwloc";
#endif
    // The library loads the topology once for each process.
    PTL_RUN_IN_NEW_PROCESS([] {
        const ScopedEnvironment simulated_topology{{"HWLOC_SYNTHETIC", "package:2 core:2 pu:2"}};
        EXPECT_THAT(order_by_physical_core({0, 1, 2, 3, 4, 5, 6, 7}),
                    ElementsAre(0, 2, 4, 6, 1, 3, 5, 7));
        EXPECT_THAT(order_by_physical_core({1, 2, 3, 5, 99}), ElementsAre(1, 2, 5, 99, 3));
    });
}

}  // namespace
}  // namespace test
