#include "benchmarks/algorithms/Workloads.hh"

#include <taskflow/algorithm/for_each.hpp>
#include <taskflow/algorithm/reduce.hpp>
#include <taskflow/algorithm/scan.hpp>
#include <taskflow/algorithm/sort.hpp>
#include <taskflow/taskflow.hpp>

#include <optional>

namespace bench {
namespace {

using Range = tf::IndexRange<std::size_t>;

struct Taskflow {
    explicit Taskflow(int thread_count) : executor(static_cast<std::size_t>(thread_count)) {}

    void run_flow(auto add_tasks) {
        tf::Taskflow flow;
        add_tasks(flow);
        executor.run(flow).get();
    }

    void run_loop(std::size_t count, auto body) {
        const auto chunk = [body](const Range& range) {
            for (std::size_t i = range.begin(), end = range.end(); i < end; ++i) body(i);
        };
        run_flow([&](tf::Taskflow& flow) { flow.for_each_by_index(Range(0, count, 1), chunk); });
    }

    void run_strided_loop(std::size_t end, std::size_t step, auto body) {
        run_flow([&](tf::Taskflow& flow) { flow.for_each_index(std::size_t{0}, end, step, body); });
    }

    void for_each(auto& values, auto body) {
        run_flow([&](tf::Taskflow& flow) { flow.for_each(values.begin(), values.end(), body); });
    }

    auto compute_sum(std::size_t count, auto map) {
        using T = decltype(map(0));
        const auto chunk = [map](const Range& range, std::optional<T> partial_sum) {
            T total = partial_sum.value_or(T());
            for (std::size_t i = range.begin(), end = range.end(); i < end; ++i) total += map(i);
            return total;
        };
        T total{};
        run_flow([&](tf::Taskflow& flow) {
            flow.reduce_by_index(Range(0, count, 1), total, chunk, std::plus<>());
        });
        return total;
    }

    void inclusive_scan(auto& in, auto& out) {
        run_flow([&](tf::Taskflow& flow) {
            flow.inclusive_scan(in.begin(), in.end(), out.begin(), std::plus<>());
        });
    }

    void exclusive_scan(auto& in, auto& out) {
        run_flow([&](tf::Taskflow& flow) {
            flow.exclusive_scan(in.begin(), in.end(), out.begin(), std::uint64_t{0}, std::plus<>());
        });
    }

    Histogram compute_histogram(std::size_t count, auto get_key) {
        std::vector<CachePadded<Histogram>> partials(executor.num_workers());
        const auto chunk = [&, get_key](const Range& range) {
            Histogram& local = partials[static_cast<std::size_t>(executor.this_worker_id())].value;
            for (std::size_t i = range.begin(), end = range.end(); i < end; ++i)
                ++local[get_key(i)];
        };
        run_flow([&](tf::Taskflow& flow) { flow.for_each_by_index(Range(0, count, 1), chunk); });
        Histogram total{};
        for (const auto& partial : partials) merge_histogram(total, partial.value);
        return total;
    }

    void sort(auto& values, auto less) {
        run_flow([&](tf::Taskflow& flow) { flow.sort(values.begin(), values.end(), less); });
    }

    tf::Executor executor;
};

}  // namespace

void add_taskflow_algorithms(int thread_count) {
    add_algorithms<Taskflow>("Taskflow", thread_count);
}

}  // namespace bench
