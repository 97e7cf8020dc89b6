#pragma once

#include "PTL/detail/algorithms/Accumulator.hh"
#include "PTL/detail/os/Assert.hh"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <utility>
#include <vector>

namespace PTL::detail {

/// One participant's partial results in a deterministic tree reduction.
///
/// The leaves of a reduction form one fixed binary tree. This stack holds the values of complete
/// subtrees, and combines two siblings as soon as they are adjacent, as a binary counter carries.
/// Only the tree decides what is combined, so the result does not depend on which participant had
/// which leaves.
///
/// One thread at a time uses a stack.
template <class T>
class alignas(cache_line_bytes) PartialReductionStack {
public:
    /// The combined value of the leaves in [`first_leaf_index`, `first_leaf_index + leaf_count`).
    struct Subtree {
        std::uint64_t first_leaf_index;  ///< A multiple of `leaf_count`.
        std::uint64_t leaf_count;        ///< A power of two.
        T value;
    };

    PartialReductionStack() { subtrees_.reserve(inline_capacity); }

    /// Pushes `subtree`, after combining it with its left sibling for as long as that is on top.
    template <class Combine>
    void push_subtree(Subtree subtree, const Combine& combine) {
        PTL_ASSERT(subtree.leaf_count != 0 && ((subtree.first_leaf_index | subtree.leaf_count) &
                                               (subtree.leaf_count - 1)) == 0,
                   "a subtree is an aligned power-of-two range of leaves");
        for (; !subtrees_.empty(); subtrees_.pop_back()) {
            Subtree& left = subtrees_.back();
            const bool is_sibling =
                (subtree.first_leaf_index & subtree.leaf_count) != 0 &&
                left.leaf_count == subtree.leaf_count &&
                left.first_leaf_index + left.leaf_count == subtree.first_leaf_index;
            if (!is_sibling) break;
            subtree.value =
                apply_binary_op(combine, std::move(left.value), std::move(subtree.value));
            subtree.first_leaf_index = left.first_leaf_index;
            subtree.leaf_count *= 2;
        }
        subtrees_.push_back(std::move(subtree));
    }

    /// Returns the subtrees, from the bottom of the stack to its top.
    std::pmr::vector<Subtree>& get_subtrees() noexcept { return subtrees_; }

private:
    static constexpr std::size_t inline_capacity = std::max<std::size_t>(512 / sizeof(Subtree), 1);

    // The first subtrees are stored inline. A helper would allocate heap memory and the loop's
    // caller would free it, and freeing another thread's memory is slow.
    alignas(Subtree) std::byte inline_storage_[inline_capacity * sizeof(Subtree)];
    std::pmr::monotonic_buffer_resource memory_{inline_storage_, sizeof inline_storage_,
                                                std::pmr::new_delete_resource()};
    std::pmr::vector<Subtree> subtrees_{&memory_};
};

/// Completes the tree from the subtrees in `stacks`, and folds the result into `accumulator`.
/// It is not inlined, so that each level of nested reductions does not keep its locals on the
/// stack.
template <class T, class Combine>
PTL_NOINLINE void merge_partial_reductions(
    T& accumulator, std::vector<std::optional<PartialReductionStack<T>>>& stacks,
    const Combine& combine) {
    std::vector<typename PartialReductionStack<T>::Subtree*> subtrees;
    subtrees.reserve(8 * stacks.size());
    for (std::optional<PartialReductionStack<T>>& stack : stacks) {
        if (!stack) continue;
        for (auto& subtree : stack->get_subtrees()) subtrees.push_back(&subtree);
    }
    std::sort(subtrees.begin(), subtrees.end(),
              [](auto* a, auto* b) { return a->first_leaf_index < b->first_leaf_index; });
    PartialReductionStack<T> merged;
    for (auto* subtree : subtrees) merged.push_subtree(std::move(*subtree), combine);
    for (auto& subtree : merged.get_subtrees())
        accumulator = apply_binary_op(combine, std::move(accumulator), std::move(subtree.value));
}

}  // namespace PTL::detail
