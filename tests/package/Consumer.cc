// A C++17 program that uses each part of the public interface through an installed or embedded
// PTL. It returns 1 and names the part if a result is wrong.

#include <PTL/PTL.hh>
#include <PTL/gpu.hh>

#include <algorithm>
#include <functional>
#include <iostream>
#include <numeric>
#include <vector>

namespace {

constexpr int value_count = 10'000;
constexpr long expected_sum = long{value_count} * (value_count - 1) / 2;

long sum_with_group(PTL::ThreadPool& pool) {
    PTL::TaskGroup<long> group(std::plus<>{}, &pool);
    for (long value = 0; value < value_count; ++value) group.exec([value] { return value; });
    return group.join();
}

long sum_with_gpu_future(PTL::ThreadPool& pool, const std::vector<int>& values) {
    return PTL::async(pool, [&] { return PTL::gpu::sum(values.data(), values.size()); })
        .then([](long sum) { return sum; })
        .get();
}

long sum_with_graph(PTL::ThreadPool& pool, const std::vector<int>& values) {
    std::vector<int> copy(values.size());
    long sum = 0;
    PTL::Graph graph;
    auto fill = graph.add([&] {
        PTL::parallel_for(std::size_t{0}, copy.size(), [&](std::size_t i) { copy[i] = values[i]; });
    });
    auto reduce = graph.add([&] {
        sum =
            PTL::parallel_reduce(std::size_t{0}, copy.size(), 0L, [&](auto i) { return copy[i]; });
    });
    fill.precede(reduce);
    graph.run(pool).get();
    return sum;
}

bool check(const char* part, bool is_correct) {
    if (!is_correct) std::cerr << "Wrong result from " << part << '\n';
    return is_correct;
}

}  // namespace

int main() {
    PTL::ThreadPool pool(2);
    std::vector<int> values(value_count);
    std::iota(values.rbegin(), values.rend(), 0);
    PTL::parallel_sort(pool, values.begin(), values.end());

    const bool is_correct = check("parallel_sort", std::is_sorted(values.begin(), values.end())) &&
                            check("TaskGroup", sum_with_group(pool) == expected_sum) &&
                            check("gpu::sum", sum_with_gpu_future(pool, values) == expected_sum) &&
                            check("Graph", sum_with_graph(pool, values) == expected_sum);
    return is_correct ? 0 : 1;
}
