#include "benchmarks/graphs/Futures.hh"

#include <PTL/PTL.hh>

namespace bench {
namespace {

struct Ptl {
    struct Graph {
        using Node = PTL::Graph::Node;

        explicit Graph(Ptl& library) : pool(library.pool) {}

        Node add_node(auto function, bool /*is_root*/) { return graph.add(function); }
        static void add_edge(Node from, Node to) { from.precede(to); }
        void run() { graph.run(pool).get(); }

        PTL::ThreadPool& pool;
        PTL::Graph graph;
    };

    explicit Ptl(int thread_count) : pool(static_cast<std::size_t>(thread_count)) {}

    void run_pipeline(PipelineStages& stages) {
        const auto read = [&] {
            std::uint64_t item = 0;
            return stages.read(item) ? std::optional(item) : std::nullopt;
        };
        PTL::parallel_pipeline(
            pool, PipelineStages::max_in_flight_count, read,
            PTL::parallel_stage([&](std::uint64_t item) { return stages.transform(item); }),
            PTL::serial_stage([&](std::uint64_t item) { stages.write(item); }));
    }

    std::vector<PTL::Future<std::uint64_t>> start_tasks(std::size_t count) {
        std::vector<PTL::Future<std::uint64_t>> futures(count);
        for (std::size_t i = 0; i < count; ++i)
            futures[i] = PTL::async(pool, [i] { return hash_bits(i); });
        return futures;
    }

    std::uint64_t sum_by_get(std::size_t count) { return sum_futures(start_tasks(count)); }

    std::uint64_t sum_by_promises(std::size_t count) {
        std::vector<PTL::Promise<std::uint64_t>> promises(count);
        std::vector<PTL::Future<std::uint64_t>> futures(count);
        PTL::TaskGroup<void> group(&pool);
        for (std::size_t i = 0; i < count; ++i) {
            futures[i] = promises[i].get_future();
            group.exec([&promises, i] { promises[i].set_value(hash_bits(i)); });
        }
        return sum_futures(std::move(futures));
    }

    std::uint64_t sum_by_wait_for(std::size_t count) {
        std::uint64_t sum = 0;
        for (PTL::Future<std::uint64_t>& future : start_tasks(count))
            sum += future.wait_for(std::chrono::minutes(1)) ? future.get() : 0;
        return sum;
    }

    std::uint64_t sum_by_async_for(std::size_t count) {
        std::vector<std::uint64_t> values(count);
        PTL::async_for(pool, 0, count, [&values](std::size_t i) {
            values[i] = hash_bits(i);
        }).get();
        return sum_values(values);
    }

    std::uint64_t sum_by_when_all(std::size_t count) {
        return PTL::when_all(start_tasks(count)).then(pool, sum_values).get();
    }

    void run_chain(Dag& dag) {
        PTL::Future<void> last = PTL::async(pool, dag.make_task(1));
        for (std::uint32_t node = 2; node < dag.inputs.size(); ++node)
            last = last.then(dag.make_task(node));
        last.get();
    }

    void run_chain_by_async_repeat(Dag& dag) {
        std::uint32_t node = 0;
        const auto next = [&] { return PTL::async(dag.make_task(++node)); };
        PTL::async_repeat(pool, dag.inputs.size() - 1, next).get();
    }

    void run_with_dependencies(Dag& dag) {
        std::vector<PTL::Future<void>> futures(dag.inputs.size());
        for (std::uint32_t node = 1; node < futures.size(); ++node) {
            futures[node] = dag.invoke_with_inputs(node, futures, [&](const auto&... inputs) {
                return PTL::async(pool, PTL::after(inputs...), dag.make_task(node));
            });
        }
        futures.back().get();
    }

    PTL::ThreadPool pool;
};

}  // namespace

void add_ptl_graphs(int thread_count) {
    add_graphs<Ptl>({ptl_library_name, thread_count});
    add_futures<Ptl>({ptl_library_name, thread_count});
    add_heap_per_node<Ptl>(ptl_library_name);
    add_get_rows<Ptl>({"PTL, Promise", thread_count}, &Ptl::sum_by_promises);
    add_get_rows<Ptl>({"PTL, wait_for", thread_count}, &Ptl::sum_by_wait_for);
    add_when_all_rows<Ptl>({"PTL, async_for", thread_count}, &Ptl::sum_by_async_for);
    add_chain_rows<Ptl>({"PTL, async_repeat", thread_count}, &Ptl::run_chain_by_async_repeat);
}

}  // namespace bench
