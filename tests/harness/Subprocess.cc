#include "tests/harness/Subprocess.hh"

#include <cstdlib>
#include <iostream>

namespace test {

void run_and_exit(const std::function<void()>& body) {
    body();
    // The parent of a death test shows only standard error, so the failures are copied there.
    const testing::TestResult& result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    std::exit(result.Failed() ? 1 : 0);
}

}  // namespace test
