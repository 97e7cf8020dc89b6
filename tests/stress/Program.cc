#include "tests/stress/Program.hh"

#include <PTL/TaskGroup.hh>

#include <algorithm>
#include <functional>

namespace test::stress {
namespace {

/// Divides the leaves of `spec` among at least two children. One node in 16 is wide.
std::vector<NodeSpec> generate_children(NodeSpec spec) {
    const std::uint64_t width_limit = mix_bits(spec.seed) % 16 == 0 ? 300 : 6;
    std::uint64_t remaining_children =
        std::min(spec.leaf_count, 2 + (mix_bits(spec.seed + 1) % width_limit));
    std::uint64_t remaining_leaves = spec.leaf_count;
    std::vector<NodeSpec> children;
    for (; remaining_children != 0; --remaining_children) {
        const std::uint64_t seed = mix_bits(spec.seed + 2 + remaining_children);
        // A child takes at most twice the average, and leaves one leaf for each later child.
        const std::uint64_t max_leaf_count = std::min(remaining_leaves - remaining_children + 1,
                                                      2 * remaining_leaves / remaining_children);
        const std::uint64_t leaf_count =
            remaining_children == 1 ? remaining_leaves : 1 + (seed % max_leaf_count);
        children.push_back({.seed = seed, .leaf_count = leaf_count});
        remaining_leaves -= leaf_count;
    }
    return children;
}

/// The result depends on the order of the values, and is never 0.
std::uint64_t fold_value(std::uint64_t total, std::uint64_t value) noexcept {
    return mix_bits(total + value) | 1;
}

std::uint64_t get_leaf_task_count(const ProgramContext& context, NodeSpec leaf) noexcept {
    return 1 + ((mix_bits(leaf.seed) % context.max_leaf_task_count) >> (leaf.seed % 8));
}

/// Returns the sum of `mix_bits` over `count` integers from `first`, by recursive bisection.
std::uint64_t run_leaf_tasks(PTL::ThreadPool* pool, std::uint64_t first, std::uint64_t count) {
    if (count == 1) return mix_bits(first);
    const std::uint64_t half = count / 2;
    PTL::TaskGroup<std::uint64_t> group(std::plus<>{}, pool);
    group.exec([=] { return run_leaf_tasks(pool, first, half); });
    return group.join(run_leaf_tasks(pool, first + half, count - half));
}

}  // namespace

ProgramNode::ProgramNode(const ProgramContext& node_context, NodeSpec spec)
    : context(node_context),
      pool(*node_context.pool),
      seed_(spec.seed),
      children_(generate_children(spec)),
      child_values_(children_.size()) {}

std::uint64_t ProgramNode::compute_child(std::size_t child_index,
                                         const ProgramContext& child_context) const {
    return run_program(child_context, children_[child_index]);
}

void ProgramNode::run_skipped_children() {
    for (std::size_t child_index = 0; child_index < get_child_count(); ++child_index) {
        if (child_values_[child_index] == 0) run_child(child_index);
    }
}

std::uint64_t ProgramNode::fold_child_values() const {
    return std::ranges::fold_left(child_values_, std::uint64_t{0}, fold_value);
}

std::uint64_t run_serially(const ProgramContext& context, NodeSpec spec) {
    std::uint64_t total = 0;
    if (spec.leaf_count == 1) {
        const std::uint64_t task_count = get_leaf_task_count(context, spec);
        for (std::uint64_t i = 0; i < task_count; ++i) total += mix_bits(spec.seed + i);
        return total | 1;
    }
    for (const NodeSpec& child : generate_children(spec))
        total = fold_value(total, run_serially(context, child));
    return total;
}

std::uint64_t run_program(const ProgramContext& context, NodeSpec spec) {
    if (spec.leaf_count == 1) {
        const std::uint64_t task_count = get_leaf_task_count(context, spec);
        context.task_counts->local() += task_count - 1;
        return run_leaf_tasks(context.pool, spec.seed, task_count) | 1;
    }
    for (std::uint64_t choice = mix_bits(~spec.seed);; choice = mix_bits(choice)) {
        const Scenario& scenario = get_scenarios()[choice % get_scenarios().size()];
        if (context.uses_gpu || !scenario.needs_gpu) return run_program(context, spec, scenario);
    }
}

std::uint64_t run_program(const ProgramContext& context, NodeSpec spec,
                          const Scenario& root_scenario) {
    const auto node = std::make_shared<ProgramNode>(context, spec);
    context.task_counts->local() += node->get_child_count();
    root_scenario.run(node);
    return node->fold_child_values();
}

}  // namespace test::stress
