/// \file
/// A generator of random parallel programs whose result is known.
///
/// A program is a tree, determined by a seed. The value of an inner node is an order-dependent hash
/// of its children's values. Each inner node computes its children through one `Scenario`, such as
/// a task group or a graph. If the library runs every child exactly once, the root has the value
/// that `run_serially` returns.
#pragma once

#include <PTL/PerWorker.hh>
#include <PTL/ThreadPool.hh>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace test::stress {

/// A 64-bit mixing function, based on the finalizer of SplitMix64.
inline std::uint64_t mix_bits(std::uint64_t bits) noexcept {
    bits = (bits ^ (bits >> 30) ^ 1) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

/// Determines a node and its whole subtree. A node with a `leaf_count` of 1 is a leaf.
struct NodeSpec {
    std::uint64_t seed;
    std::uint64_t leaf_count;
};

/// The pool on which nodes run, and the parameters that all nodes of a program share.
struct ProgramContext {
    PTL::ThreadPool* pool = nullptr;
    /// The context of a second pool, or null. Its tasks never wait for `pool`, because the workers
    /// of the two pools could then deadlock.
    const ProgramContext* secondary_context = nullptr;
    bool uses_gpu = false;
    /// Each leaf is a recursive sum of at most this many short tasks.
    std::uint64_t max_leaf_task_count;
    /// Receives the number of tasks that the program has created.
    PTL::PerWorker<std::uint64_t>* task_counts;
};

class ProgramNode;
using ProgramNodePtr = std::shared_ptr<ProgramNode>;

/// One way of using the library to compute all children of a node.
struct Scenario {
    const char* name;
    void (*run)(const ProgramNodePtr& node);
    bool needs_gpu = false;
};

const std::vector<Scenario>& get_scenarios();

/// An inner node during a run. Different threads may run different children concurrently.
class ProgramNode {
public:
    ProgramNode(const ProgramContext& node_context, NodeSpec spec);

    std::size_t get_child_count() const noexcept { return children_.size(); }

    /// Returns a pseudorandom number below `limit`, which depends only on the node's seed and on
    /// the arguments.
    std::size_t get_random(std::size_t limit, std::size_t salt = 0) const noexcept {
        return mix_bits(seed_ + (97 * salt) + limit) % limit;
    }

    /// Runs the subtree of a child in `child_context`, and returns its value, which is never 0.
    std::uint64_t compute_child(std::size_t child_index, const ProgramContext& child_context) const;
    std::uint64_t compute_child(std::size_t child_index) const {
        return compute_child(child_index, context);
    }

    /// Adds `value` to the child's slot, so that a child that runs twice changes the result.
    void record_value(std::size_t child_index, std::uint64_t value) {
        child_values_[child_index] += value;
    }

    /// Computes a child and records its value.
    void run_child(std::size_t child_index) {
        record_value(child_index, compute_child(child_index));
    }

    /// Runs the children that an exception or a cancellation has skipped.
    void run_skipped_children();

    /// Returns the node's value, from the recorded values of its children.
    std::uint64_t fold_child_values() const;

    const ProgramContext& context;
    PTL::ThreadPool& pool;

private:
    std::uint64_t seed_;
    std::vector<NodeSpec> children_;
    std::vector<std::uint64_t> child_values_;
};

/// Returns the expected value of the program `spec`, without using the library.
std::uint64_t run_serially(const ProgramContext& context, NodeSpec spec);

/// Runs the program `spec` with a pseudorandom scenario at each node, and returns its value.
std::uint64_t run_program(const ProgramContext& context, NodeSpec spec);

/// Runs the program `spec`, which must not be a leaf, with `root_scenario` at its root.
std::uint64_t run_program(const ProgramContext& context, NodeSpec spec,
                          const Scenario& root_scenario);

}  // namespace test::stress
