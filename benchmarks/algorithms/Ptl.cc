#include "benchmarks/algorithms/Workloads.hh"

#include <PTL/PTL.hh>

namespace bench {
namespace {

struct Ptl {
    explicit Ptl(int thread_count) : pool(static_cast<std::size_t>(thread_count)) {}

    void run_loop(std::size_t count, auto body) { PTL::parallel_for(pool, 0, count, body); }
    void run_strided_loop(std::size_t end, std::size_t step, auto body) {
        PTL::parallel_for(pool, 0, end, step, body);
    }
    void for_each(auto& values, auto body) { PTL::parallel_for(pool, values, body); }
    auto compute_sum(std::size_t count, auto map) {
        return PTL::parallel_reduce(pool, 0, count, 0, map);
    }
    void inclusive_scan(auto& in, auto& out) {
        PTL::parallel_inclusive_scan(pool, in.begin(), in.end(), out.begin());
    }
    void exclusive_scan(auto& in, auto& out) {
        PTL::parallel_exclusive_scan(pool, in.begin(), in.end(), out.begin(), 0);
    }
    Histogram compute_histogram(std::size_t count, auto get_key) {
        PTL::PerWorker<Histogram> partials;
        PTL::parallel_for(pool, 0, count, [&partials, get_key](std::size_t begin, std::size_t end) {
            Histogram& local = partials.local();
            for (std::size_t i = begin; i < end; ++i) ++local[get_key(i)];
        });
        Histogram total{};
        partials.for_each([&total](const Histogram& partial) { merge_histogram(total, partial); });
        return total;
    }
    void sort(auto& values, auto less) {
        PTL::parallel_sort(pool, values.begin(), values.end(), less);
    }

    PTL::ThreadPool pool;
};

}  // namespace

void add_ptl_algorithms(int thread_count) {
    add_algorithms<Ptl>(ptl_library_name, thread_count);
}

}  // namespace bench
