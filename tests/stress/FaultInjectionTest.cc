// Exhaustive fault injection: each allocation, thread creation, device call and copy of a program
// fails in turn. In the AddressSanitizer build, these tests also find leaks on the error paths.

#include "tests/gpu/support/GpuTest.hh"
#include "tests/harness/FaultInjector.hh"
#include "tests/stress/Program.hh"

#include <algorithm>
#include <iterator>
#include <stdexcept>

namespace test::stress {
namespace {

std::atomic<int> unobserved_exception_count{0};

/// Runs `operation` with the first call of `injector` failing, then with the second, and so on,
/// until a run completes without reaching the fault. Each run must succeed, or throw an exception
/// whose message contains `expected_message`.
template <class Operation>
void fail_each_call(FaultInjector& injector, const char* expected_message, Operation operation) {
    const PTL::FailureHandler previous_handler = PTL::set_failure_handler(
        [](std::string_view, const std::exception_ptr&) { ++unobserved_exception_count; });
    int fault_count = 0;
    for (bool has_triggered = true; has_triggered && !testing::Test::HasFailure();
         fault_count += has_triggered ? 1 : 0) {
        SCOPED_TRACE(fault_count + 1);
        std::exception_ptr exception;
        unobserved_exception_count = 0;
        injector.fail_nth_call(fault_count + 1);
        try {
            operation();
        } catch (...) {
            exception = std::current_exception();
        }
        has_triggered = injector.reset_and_check_triggered();
        EXPECT_TRUE(has_triggered || (!exception && unobserved_exception_count == 0));
        if (exception) {
            EXPECT_THAT(PTL::detail::get_exception_message(exception), HasSubstr(expected_message));
        }
    }
    EXPECT_GT(fault_count, 0);
    PTL::set_failure_handler(previous_handler);
}

/// Runs the program `spec` on new pools, and compares its value with that of the serial run.
void check_program(const Scenario& root_scenario, NodeSpec spec, std::size_t worker_count) {
    // The pools are declared last, so that they drain before the contexts are destroyed.
    PTL::PerWorker<std::uint64_t> task_counts;
    ProgramContext secondary_context{.max_leaf_task_count = 8, .task_counts = &task_counts};
    ProgramContext context = secondary_context;
    PTL::ThreadPool secondary_pool(1);
    PTL::ThreadPool primary_pool(worker_count);
    secondary_context.pool = &secondary_pool;
    context.pool = &primary_pool;
    context.secondary_context = &secondary_context;

    const std::uint64_t value =
        run_on_pool(primary_pool, [&] { return run_program(context, spec, root_scenario); });
    const FaultInjector::ScopedFaultSuppression suppression;
    EXPECT_EQ(value, run_serially(context, spec));
}

/// Its parameter is the scenario at the root of the programs.
class ScenarioTest : public testing::TestWithParam<Scenario> {
protected:
    static void inject_each_fault(FaultInjector& injector, const char* expected_message) {
        // With one worker, each wait must run its dependencies itself.
        for (const std::size_t worker_count : {1U, 3U}) {
            for (const NodeSpec spec :
                 {NodeSpec{.seed = 1, .leaf_count = 5}, NodeSpec{.seed = 2, .leaf_count = 9}}) {
                const auto operation = [&] { check_program(GetParam(), spec, worker_count); };
                operation();  // This starts the device, which happens only once in a process.
                fail_each_call(injector, expected_message, operation);
            }
        }
    }
};

using AllocationFaultInjection = ScenarioTest;
using DeviceFaultInjection = ScenarioTest;

TEST_P(AllocationFaultInjection, ProgramReturnsCorrectValueOrThrows) {
    inject_each_fault(allocation_fault_injector, "bad_alloc");
}

TEST_P(DeviceFaultInjection, ProgramReturnsCorrectValueOrThrows) {
    inject_each_fault(device_fault_injector, "injected");
}

std::vector<Scenario> list_gpu_scenarios() {
    std::vector<Scenario> gpu_scenarios;
    std::ranges::copy_if(get_scenarios(), std::back_inserter(gpu_scenarios), &Scenario::needs_gpu);
    return gpu_scenarios;
}

std::string get_scenario_name(const testing::TestParamInfo<Scenario>& parameter) {
    return parameter.param.name;
}

INSTANTIATE_TEST_SUITE_P(Scenarios, AllocationFaultInjection, testing::ValuesIn(get_scenarios()),
                         get_scenario_name);
INSTANTIATE_TEST_SUITE_P(Scenarios, DeviceFaultInjection, testing::ValuesIn(list_gpu_scenarios()),
                         get_scenario_name);

/// Adds 1 to `pending_task_count` for each task that the pool accepts. Each task subtracts 1.
void submit_and_resize(std::atomic<int>& pending_task_count) {
    PTL::ThreadPool pool(2);
    PTL::TaskGroup<int> group(std::plus<>{}, &pool);
    const auto submit_tasks = [&] {
        for (int i = 0; i < 600; ++i) {
            if (i % 50 == 0) {
                PTL::async(pool, [&] { --pending_task_count; });
            } else {
                group.exec([&] { return --pending_task_count; });
            }
            ++pending_task_count;
        }
    };
    submit_tasks();
    pool.resize(4);
    run_on_pool(pool, submit_tasks);
    group.join();
}

TEST(FaultInjection, FailedAllocationOrThreadCreationLosesNoAcceptedTask) {
    const int initial_thread_count = get_worker_thread_count();
    std::atomic<int> pending_task_count{0};
    const auto operation = [&] { submit_and_resize(pending_task_count); };
    fail_each_call(allocation_fault_injector, "bad_alloc", operation);
    fail_each_call(thread_fault_injector, "cannot start worker", operation);
    EXPECT_EQ(pending_task_count.load(), 0);
    EXPECT_TRUE(wait_until([&] { return get_worker_thread_count() == initial_thread_count; }));
}

/// A callable value whose copies and moves can be made to throw. It counts its live instances.
struct ThrowingCopy {
    static inline FaultInjector injector;
    static inline std::atomic<int> instance_count{0};

    ThrowingCopy() { ++instance_count; }
    ThrowingCopy(const ThrowingCopy& /*other*/) {
        if (injector.should_fail()) throw std::runtime_error("injected copy error");
        ++instance_count;
    }
    ThrowingCopy& operator=(const ThrowingCopy& other) {
        static_cast<void>(ThrowingCopy(other));
        return *this;
    }
    ~ThrowingCopy() { --instance_count; }

    ThrowingCopy operator()() const { return *this; }
    ThrowingCopy operator+(const ThrowingCopy& other) const { return other; }
};

TEST(FaultInjection, FailedCopyOfClosureOrResultLeaksNothing) {
    fail_each_call(ThrowingCopy::injector, "injected copy error", [] {
        PTL::ThreadPool pool(2);
        const auto copy_async = [](const ThrowingCopy& value) { return PTL::async(value); };
        PTL::TaskGroup<ThrowingCopy> group(
            [capture = ThrowingCopy()](ThrowingCopy& total, const ThrowingCopy& value) {
                total = total + value;
            },
            &pool);
        for (int i = 0; i < 3; ++i) {
            group.exec(ThrowingCopy());
            group.exec(copy_async, ThrowingCopy());
        }
        group.join();

        PTL::Promise<ThrowingCopy> promise;
        auto results = PTL::when_all(promise.get_future().then(pool, copy_async),
                                     PTL::async(pool, ThrowingCopy()));
        promise.set_value(ThrowingCopy());
        results.get();

        PTL::Graph graph;
        graph.add(ThrowingCopy()).precede(graph.add([] { return PTL::async(ThrowingCopy()); }));
        graph.run(pool).get();

        PTL::parallel_reduce(pool, 0, 5, ThrowingCopy(), [](int) { return ThrowingCopy(); });

        int remaining_count = 3;
        PTL::parallel_pipeline(
            pool, 2,
            [&] { return remaining_count-- > 0 ? std::optional(ThrowingCopy()) : std::nullopt; },
            PTL::parallel_stage(copy_async),
            PTL::serial_stage([](const ThrowingCopy& /*value*/) {}));
    });
    EXPECT_EQ(ThrowingCopy::instance_count.load(), 0);
}

}  // namespace
}  // namespace test::stress
