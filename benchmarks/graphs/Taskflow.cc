#include "benchmarks/graphs/Futures.hh"

#include <taskflow/algorithm/pipeline.hpp>
#include <taskflow/taskflow.hpp>

namespace bench {
namespace {

struct Taskflow {
    struct Graph {
        using Node = tf::Task;

        explicit Graph(Taskflow& library) : executor(library.executor) {}

        Node add_node(auto function, bool /*is_root*/) { return flow.emplace(function); }
        static void add_edge(Node& from, Node& to) { from.precede(to); }
        void run() { executor.run(flow).get(); }

        tf::Executor& executor;
        tf::Taskflow flow;
    };

    explicit Taskflow(int thread_count) : executor(static_cast<std::size_t>(thread_count)) {}

    void run_pipeline(PipelineStages& stages) {
        std::array<tf::CachelineAligned<std::uint64_t>, PipelineStages::max_in_flight_count>
            items{};
        const auto read = [&](tf::Pipeflow& pipeflow) {
            if (!stages.read(items[pipeflow.line()].data)) pipeflow.stop();
        };
        const auto transform = [&](tf::Pipeflow& pipeflow) {
            items[pipeflow.line()].data = stages.transform(items[pipeflow.line()].data);
        };
        const auto write = [&](tf::Pipeflow& pipeflow) {
            stages.write(items[pipeflow.line()].data);
        };
        tf::Pipeline pipes(items.size(), tf::Pipe(tf::PipeType::SERIAL, std::ref(read)),
                           tf::Pipe(tf::PipeType::PARALLEL, std::ref(transform)),
                           tf::Pipe(tf::PipeType::SERIAL, std::ref(write)));
        tf::Taskflow flow;
        flow.composed_of(pipes);
        executor.run(flow).get();
    }

    std::uint64_t sum_by_get(std::size_t count) {
        std::vector<std::future<std::uint64_t>> futures(count);
        for (std::size_t i = 0; i < count; ++i)
            futures[i] = executor.async([i] { return hash_bits(i); });
        return sum_futures(std::move(futures));
    }

    std::uint64_t sum_by_when_all(std::size_t count) {
        std::vector<std::uint64_t> values(count);
        std::vector<tf::AsyncTask> tasks(count);
        for (std::size_t i = 0; i < count; ++i)
            tasks[i] = executor.silent_dependent_async([&values, i] { values[i] = hash_bits(i); });
        const auto sum = [&values] { return sum_values(values); };
        return executor.dependent_async(sum, tasks.begin(), tasks.end()).second.get();
    }

    void run_chain(Dag& dag) {
        tf::AsyncTask last = executor.silent_dependent_async(dag.make_task(1));
        for (std::uint32_t node = 2; node < dag.inputs.size(); ++node)
            last = executor.silent_dependent_async(dag.make_task(node), last);
        executor.wait_for_all();
    }

    void run_with_dependencies(Dag& dag) {
        std::vector<tf::AsyncTask> tasks(dag.inputs.size());
        for (std::uint32_t node = 1; node < tasks.size(); ++node) {
            tasks[node] = dag.invoke_with_inputs(node, tasks, [&](auto&... inputs) {
                return executor.silent_dependent_async(dag.make_task(node), inputs...);
            });
        }
        executor.wait_for_all();
    }

    tf::Executor executor;
};

}  // namespace

void add_taskflow_graphs(int thread_count) {
    add_graphs<Taskflow>({"Taskflow", thread_count});
    add_futures<Taskflow>({"Taskflow", thread_count});
    add_heap_per_node<Taskflow>("Taskflow");
}

}  // namespace bench
