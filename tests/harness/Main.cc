// The entry point of every GoogleTest program.

#include "tests/harness/System.hh"

#include <PTL/Failure.hh>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#ifdef PTL_TEST_HAS_TBB
#include <tbb/global_control.h>
#endif

#include <cstddef>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
    if (std::getenv("PTL_TEST_DISABLE_HEAVY_FENCE") && !test::try_disable_heavy_fence()) {
        std::puts("Skipped: disabling the heavy fence needs seccomp filters, which are missing");
        return PTL_TEST_SKIP_STATUS;
    }
#ifdef PTL_TEST_HAS_TBB
    // These limits suffice for the tests' largest pools and deepest nesting on any machine.
    using tbb::global_control;
    const global_control thread_limit(global_control::max_allowed_parallelism, 25);
    const global_control stack_size(global_control::thread_stack_size, std::size_t{32} << 20);
#endif
    // With this style, a death test executes the program anew, and inherits no pools or locks.
    testing::FLAGS_gtest_death_test_style = "threadsafe";
    testing::InitGoogleMock(&argc, argv);
    test::prepare_death_tests();
    PTL::set_failure_handler([](std::string_view origin, const std::exception_ptr& exception) {
        ADD_FAILURE() << "unobserved exception from " << origin << ": "
                      << PTL::detail::get_exception_message(exception);
    });
    return RUN_ALL_TESTS();
}
