// The rows of bench-algorithms, as templates over a `Library` adapter. An item is a whole call.
//
// `Library` has `run_loop`, `run_strided_loop`, `for_each`, `compute_sum`, `inclusive_scan`,
// `exclusive_scan`, `sort` and `compute_histogram`. The last keeps a partial histogram for each
// thread, which it looks up once per chunk.
#pragma once

#include "benchmarks/harness/Benchmark.hh"
#include "benchmarks/harness/Work.hh"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <numeric>
#include <string>
#include <vector>

namespace bench {

void add_openmp_algorithms(int thread_count);
void add_ptl_algorithms(int thread_count);
void add_taskflow_algorithms(int thread_count);
void add_tbb_algorithms(int thread_count);

/// The number of occurrences of each key from 0 to 63.
using Histogram = std::array<std::uint32_t, 64>;

inline void merge_histogram(Histogram& total, const Histogram& partial) {
    for (std::size_t i = 0; i < total.size(); ++i) total[i] += partial[i];
}

template <class Library>
class AlgorithmWorkloads {
public:
    AlgorithmWorkloads(const char* library_name, int thread_count)
        : runner_{library_name, thread_count} {}

    void add_loops() const {
        for (const std::size_t count : {4096UZ, 100'003UZ, 64'000'000UZ})
            add_map("multiply-adds", count, [](float x) { return (2 * x) + 1; });
        add_map("square roots", 4096, [](float x) { return std::sqrt(x); });
        for_each_uneven_cost([this](auto... arguments) { add_uneven_loop(arguments...); });
    }

    void add_range_and_strided_loops() const {
        const auto increment_each = [](Library& library, Counters& counters) {
            library.for_each(counters, [](std::uint32_t& counter) { ++counter; });
        };
        const auto increment_every_third = [](Library& library, Counters& counters) {
            library.run_strided_loop(counters.size(), 3,
                                     [data = counters.data()](std::size_t i) { ++data[i]; });
        };
        for (const std::size_t count : {sizes.front(), sizes.back()})
            add_increments("Loop over a container of", count, 1, increment_each);
        for (const std::size_t count : {sizes.front(), sizes.back()})
            add_increments("Loop with step 3 over", count, 3, increment_every_third);
    }

    void add_reductions() const {
        for_each_uneven_cost([this](auto... arguments) { add_uneven_reduction(arguments...); });
        for (const std::size_t count : sizes) add_sum<double>("doubles", count);
        for (const std::size_t count : sizes) add_sum<std::uint32_t>("integers", count);
    }

    void add_histograms() const {
        for (const std::size_t count : sizes) add_histogram(count);
    }

    void add_scans() const {
        for (const std::size_t count : sizes) add_inclusive_scan<double>("doubles", count);
        for (const std::size_t count : sizes) add_inclusive_scan<std::uint64_t>("integers", count);
        for (const std::size_t count : sizes) add_exclusive_scan(count);
    }

    void add_sorts() const {
        constexpr std::size_t count = 5'000'000;
        add_sort("random 64-bit keys", 10'000, hash_bits);
        add_sort("random 64-bit keys", count, hash_bits);
        add_sort("random 64-bit keys, compared by a lambda", count, hash_bits,
                 [](std::uint64_t a, std::uint64_t b) { return a < b; });
        add_sort("sorted keys", count, [](std::uint64_t i) { return i; });
        add_sort("nearly sorted keys", count,
                 [](std::uint64_t i) { return i % 1000 == 7 ? hash_bits(i) % count : i; });
        add_sort("reversed keys", count, [](std::uint64_t i) { return count - i; });
        add_sort("keys with 16 distinct values", count,
                 [](std::uint64_t i) { return hash_bits(hash_bits(i) % 16); });
        add_sort("doubles", 3'000'017,
                 [](std::uint64_t i) { return std::log(static_cast<double>(hash_bits(i) | 1)); });
        add_sort("strings", 500'000, [](std::uint64_t i) { return std::to_string(hash_bits(i)); });
    }

private:
    using Counters = std::vector<std::uint32_t>;

    static constexpr std::array<std::size_t, 3> sizes{4096, 200'003, 32'000'000};

    /// Registers the row "`prefix` `count` `suffix`" in `table`.
    void add_row(const char* table, const char* prefix, std::size_t count, const char* suffix,
                 auto function) const {
        const std::string name = std::format("{} {} {}", prefix, format_count(count), suffix);
        runner_.add_benchmark({.table = table, .name = name, .unit = microseconds}, function);
    }

    void add_map(const char* operations, std::size_t count, auto map) const {
        const auto run = [=](Library& library, benchmark::State& state) {
            std::vector<float> in(count);
            std::vector<float> out(count, -1);
            // NOLINTNEXTLINE(modernize-use-ranges): `std::ranges::iota` rejects `float`.
            std::iota(in.begin(), in.end(), 0.0F);
            time_iterations(state, [&] {
                library.run_loop(count, [map, input = in.data(), output = out.data()](
                                            std::size_t i) { output[i] = map(input[i]); });
            });
            return std::ranges::equal(in, out, {}, map);
        };
        add_row("loops", "Loop of", count, operations, run);
    }

    /// `increment(library, counters)` must add 1 to each counter whose index is a multiple of
    /// `step`.
    void add_increments(const char* prefix, std::size_t count, std::size_t step,
                        auto increment) const {
        add_row("loops", prefix, count, "integers", [=](Library& library, benchmark::State& state) {
            Counters counters(count);
            std::uint32_t pass_count = 0;
            time_iterations(state, [&] {
                increment(library, counters);
                ++pass_count;
            });
            for (std::size_t i = 0; i < count; i += step) counters[i] -= pass_count;
            return std::ranges::all_of(counters, std::logical_not<>());
        });
    }

    /// Calls `visitor(description, count, work)` for each distribution of the cost over the
    /// indices below `count`. `work(index)` runs one iteration and returns its result.
    static void for_each_uneven_cost(auto visitor) {
        const auto make_work = [](auto get_step_count) {
            return [get_step_count](std::size_t i) {
                return run_multiply_chain(i, get_step_count(i)) >> 40;
            };
        };
        visitor("iterations of linearly rising cost", 3000UZ,
                make_work([](std::size_t i) { return static_cast<int>(i); }));
        visitor("iterations, the last 5% expensive", 2000UZ,
                make_work([](std::size_t i) { return i < 1900 ? 1 : 700; }));
        visitor("iterations, the last 2% expensive", 100'000UZ,
                make_work([](std::size_t i) { return i < 98'000 ? 1 : 7000; }));
    }

    static std::uint64_t sum_serially(std::size_t count, auto work) {
        std::uint64_t sum = 0;
        for (std::size_t i = 0; i < count; ++i) sum += work(i);
        return sum;
    }

    void add_uneven_loop(const char* description, std::size_t count, auto work) const {
        const auto run = [=](Library& library, benchmark::State& state) {
            std::vector<std::uint64_t> out(count);
            time_iterations(state, [&] {
                library.run_loop(
                    count, [work, output = out.data()](std::size_t i) { output[i] = work(i); });
            });
            return std::reduce(out.begin(), out.end()) == sum_serially(count, work);
        };
        add_row("loops", "Loop of", count, description, run);
    }

    void add_uneven_reduction(const char* description, std::size_t count, auto work) const {
        const auto run = [=](Library& library, benchmark::State& state) {
            double sum = 0;
            const auto get_term = [work](std::size_t i) { return static_cast<double>(work(i)); };
            time_iterations(state, [&] { sum = library.compute_sum(count, get_term); });
            return sum == static_cast<double>(sum_serially(count, work));
        };
        add_row("reductions", "Reduction of", count, description, run);
    }

    template <class T>
    void add_sum(const char* elements, std::size_t count) const {
        const auto run = [=](Library& library, benchmark::State& state) {
            const std::vector<T> in(count, 3);
            T sum = 0;
            time_iterations(state, [&] {
                sum = library.compute_sum(count,
                                          [input = in.data()](std::size_t i) { return input[i]; });
            });
            return sum == static_cast<T>(3 * count);
        };
        add_row("reductions", "Sum of", count, elements, run);
    }

    void add_histogram(std::size_t count) const {
        const auto run = [=](Library& library, benchmark::State& state) {
            const auto get_key = [](std::size_t i) { return hash_bits(i) % Histogram().size(); };
            Histogram expected{};
            for (std::size_t i = 0; i < count; ++i) ++expected[get_key(i)];
            return time_and_verify(state, expected,
                                   [&] { return library.compute_histogram(count, get_key); });
        };
        add_row("reductions", "Per-worker histogram of", count, "keys", run);
    }

    template <class T>
    void add_inclusive_scan(const char* elements, std::size_t count) const {
        const auto run = [=](Library& library, benchmark::State& state) {
            std::vector<T> in(count, 3);
            std::vector<T> out(count);
            time_iterations(state, [&] { library.inclusive_scan(in, out); });
            std::adjacent_difference(out.begin(), out.end(), out.begin());
            return in == out;
        };
        add_row("scans", "Inclusive scan of", count, elements, run);
    }

    void add_exclusive_scan(std::size_t count) const {
        const auto run = [=](Library& library, benchmark::State& state) {
            std::vector<std::uint64_t> in(count);
            std::ranges::iota(in, 1UZ);
            std::vector<std::uint64_t> out(count, 1);
            time_iterations(state, [&] { library.exclusive_scan(in, out); });
            std::exclusive_scan(in.begin(), in.end(), in.begin(), std::uint64_t{0});
            return in == out;
        };
        add_row("scans", "Exclusive scan of", count, "integers", run);
    }

    template <class MakeKey, class Less = std::less<std::invoke_result_t<MakeKey, std::uint64_t>>>
    void add_sort(const char* elements, std::size_t count, MakeKey make_key, Less less = {}) const {
        const auto run = [=](Library& library, benchmark::State& state) {
            using T = decltype(make_key(0));
            std::vector<T> values;
            const auto compute_checksum = [&values] {
                return std::transform_reduce(values.begin(), values.end(), std::size_t{0},
                                             std::plus<>(), std::hash<T>());
            };
            std::uint64_t first_index = 0;
            std::size_t expected_checksum = 0;
            const auto refill = [&] {
                values.clear();
                for (std::uint64_t i = 0; i < count; ++i)
                    values.push_back(make_key(first_index + i));
                // A short input changes each time, or the branch predictor would learn it.
                if (count < 100'000) first_index += count;
                expected_checksum = compute_checksum();
            };
            time_iterations(state, [&] { library.sort(values, less); }, refill);
            return std::ranges::is_sorted(values) && compute_checksum() == expected_checksum;
        };
        add_row("sorts", "Sort of", count, elements, run);
    }

    LibraryRunner<Library> runner_;
};

template <class Library>
void add_algorithms(const char* library_name, int thread_count) {
    const AlgorithmWorkloads<Library> workloads(library_name, thread_count);
    workloads.add_loops();
    workloads.add_range_and_strided_loops();
    workloads.add_reductions();
    workloads.add_histograms();
    workloads.add_scans();
    workloads.add_sorts();
}

}  // namespace bench
