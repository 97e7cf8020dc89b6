#include "tests/gpu/support/SimulatedBackend.hh"
#include "tests/harness/Harness.hh"
#include "tests/profile/RangeRecorder.hh"

#define PTL_USE_NVTX  // The target PTL::gpu defines it, but the simulated back end does not.
#include <PTL/gpu.h>
#include <PTL/gpu.hh>

#include <nvtx3/nvToolsExt.h>

namespace test {
namespace {

using testing::Contains;

/// Returns `take_range_events()` without thread names and waits, which depend on timing.
std::vector<std::string> take_work_events() {
    std::vector<std::string> events = take_range_events();
    const auto depends_on_timing = testing::Matches(testing::ContainsRegex("^thread|:wait for"));
    std::erase_if(events, depends_on_timing);
    return events;
}

TEST(NvtxRange, NestsInPtlDomain) {
    {
        const PTL::ProfileRange outer("100% \"outer\"");
        const PTL::ProfileRange inner(std::string("inner"));
    }
    EXPECT_THAT(take_range_events(), ElementsAre("push PTL:100% \"outer\"", "push PTL:inner",
                                                 "pop PTL:inner", "pop PTL:100% \"outer\""));
}

TEST(NvtxRange, CoversEachTaskOfNamedGroupOnly) {
    PTL::ThreadPool pool(1);
    run_on_pool(pool, [] {
        PTL::TaskGroup<void> unnamed;
        PTL::TaskGroup<void> named;
        named.set_name("decode");
        for (int i = 0; i < 2; ++i) named.exec([] {});
        unnamed.exec([] {});
    });
    EXPECT_THAT(take_work_events(), ElementsAre("push PTL:decode", "pop PTL:decode",
                                                "push PTL:decode", "pop PTL:decode"));
}

TEST(NvtxRange, CoversGpuItemFromSubmissionToCompletion) {
    PTL::Promise<void> release;
    auto item =
        PTL::gpu::submit("blur", [](PTL::gpu::Context& /*context*/) {}, release.get_future());
    EXPECT_THAT(take_work_events(), ElementsAre("start PTL:blur"));
    release.set_value();
    item.get();
    EXPECT_THAT(take_work_events(), ElementsAre("push PTL:blur", "pop PTL:blur", "end PTL:blur"));
}

TEST(NvtxRange, CoversWaitsAndNamedNodesOnNamedWorkers) {
    PTL::ThreadPool pool(1);
    run_on_pool(pool, [] {
        PTL::Graph graph;
        graph.add("save", [] {});
        graph.run().get();
        PTL::Promise<void> unset_promise;
        EXPECT_FALSE(unset_promise.get_future().wait_for(1ms));
        PTL::TaskGroup<void> group;
        group.set_name("decode");
        group.exec([] {});
    });
    EXPECT_THAT(take_range_events(),
                testing::IsSupersetOf({"thread PTL worker 1", "push PTL:save", "pop PTL:save",
                                       "push PTL:wait for a future", "push PTL:wait for decode",
                                       "pop PTL:wait for decode"}));
}

TEST(NvtxRange, NamesFusedLaunchWithItemCount) {
    const PTL::gpu::Buffer<int> values(4);
    PTL::Promise<void> release;
    const auto released = release.get_future();
    std::vector<PTL::Future<std::int64_t>> sums(3);
    for (auto& sum : sums) sum = PTL::gpu::sum(values.data(), values.size(), released);
    release.set_value();
    for (auto& sum : sums) sum.get();
    const std::vector<std::string> events = take_work_events();
    EXPECT_THAT(events, Contains("push PTL:sum (3 items)"));
    EXPECT_THAT(events, Contains("end PTL:sum").Times(3));
}

TEST(NvtxRange, CMacrosDoNotSynchronizeStream) {
    nvtxEventAttributes_t attributes{};
    attributes.message.ascii = "from C";
    Latch popped;
    const auto item = PTL::gpu::submit("busy", [&](PTL::gpu::Context& context) {
        init_nvtx();
        simulation::launch_work(context.stream(), [&] { popped.wait(); });
        take_range_events();
        NVTX_RANGE_PUSH(&attributes);
        NVTX_RANGE_POP(context.stream());
        EXPECT_THAT(take_work_events(), ElementsAre("push PTL:from C", "pop PTL:from C"));
    });
    popped.arrive();
    item.wait();
    take_range_events();
}

}  // namespace
}  // namespace test
