// Analyzes the Collatz sequences of the numbers up to 100,000 with a loop, a reduction, a scan and
// a sort. The sequences differ in length. PTL balances the load without being given a grain size.

#include <PTL/PTL.hh>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iostream>
#include <vector>

namespace {

/// Returns the number of steps that take `n` to 1. A step halves an even number, and maps an odd
/// one to 3n + 1.
long count_steps(std::uint64_t n) {
    long step_count = 0;
    for (; n != 1; ++step_count) n = n % 2 == 0 ? n / 2 : (3 * n) + 1;
    return step_count;
}

}  // namespace

int main() {
    constexpr std::size_t count = 100'000;
    PTL::ThreadPool pool;

    // Each algorithm runs on `pool`, and returns when it is complete.
    std::vector<long> step_counts(count);
    PTL::parallel_for(pool, 0, count, [&](std::size_t i) { step_counts[i] = count_steps(i + 1); });

    // The arguments are the index range, the initial value, and the term for each index.
    const long total =
        PTL::parallel_reduce(pool, 0, count, 0L, [&](std::size_t i) { return step_counts[i]; });
    std::cout << "all sequences together take " << total << " steps\n";

    // A scan accepts any associative operation.
    std::vector<long> running_maxima(count);
    PTL::parallel_inclusive_scan(pool, step_counts.begin(), step_counts.end(),
                                 running_maxima.begin(),
                                 [](long a, long b) { return std::max(a, b); });
    std::cout << "the longest up to 1,000 takes " << running_maxima[999] << '\n';

    PTL::parallel_sort(pool, step_counts.begin(), step_counts.end(), std::greater<>{});
    std::cout << "the longest of all takes " << step_counts.front() << ", and the median "
              << step_counts[count / 2] << '\n';

    return total == 10'753'840 && running_maxima[999] == 178 && step_counts.front() == 350 ? 0 : 1;
}
