// Recursive workloads, in which tasks spawn tasks. `Library` must have the static functions
// `make_group()`, `spawn(group, function)` and `wait(group)`.
#pragma once

#include "benchmarks/harness/Work.hh"
#include "benchmarks/tasks/MatrixProduct.hh"

#include <array>
#include <bit>

namespace bench {

/// Returns Fibonacci number `n`. Each call spawns a task for one of its two recursive calls.
template <class Library>
long compute_fibonacci(int n) {
    if (n < 2) return n;
    long first = 0;
    auto group = Library::make_group();
    Library::spawn(group, [&first, n] { first = compute_fibonacci<Library>(n - 1); });
    const long second = compute_fibonacci<Library>(n - 2);
    Library::wait(group);
    return first + second;
}

/// A node of weight 1 in a tree whose shape is pseudo-random, and determined by the root's seed.
struct UnbalancedNode {
    static constexpr unsigned max_child_count = 7;

    std::uint64_t seed;
    int height;

    static long get_weight() { return 1; }
    unsigned get_child_count() const { return height == 0 ? 0 : seed % (max_child_count + 1); }
    UnbalancedNode get_child(unsigned index) const {
        return {.seed = hash_bits(seed + index + 1), .height = height - 1};
    }
};

/// A node of a complete tree. A leaf's weight is its index, and an inner node's weight is 0.
struct TenWayNode {
    static constexpr unsigned max_child_count = 10;

    long index_in_level;
    int height;

    long get_weight() const { return height == 0 ? index_in_level : 0; }
    unsigned get_child_count() const { return height == 0 ? 0 : max_child_count; }
    TenWayNode get_child(unsigned index) const {
        return {.index_in_level = (index_in_level * max_child_count) + index, .height = height - 1};
    }
};

/// A chessboard with a queen on each of its first ranks. Its weight is 1 if it is a solution.
struct QueensNode {
    static constexpr unsigned max_child_count = 12;

    // Each mask has one bit for each square of the next rank.
    std::uint32_t free_files;
    std::uint32_t attacked_from_left = 0;
    std::uint32_t attacked_from_right = 0;

    static QueensNode make_empty_board(unsigned side) { return {.free_files = (1U << side) - 1}; }

    std::uint32_t get_safe_squares() const {
        return free_files & ~(attacked_from_left | attacked_from_right);
    }
    long get_weight() const { return free_files == 0 ? 1 : 0; }
    unsigned get_child_count() const {
        return static_cast<unsigned>(std::popcount(get_safe_squares()));
    }

    QueensNode get_child(unsigned index) const {
        std::uint32_t squares = get_safe_squares();
        for (unsigned i = 0; i < index; ++i) squares &= squares - 1;
        const std::uint32_t queen = 1U << std::countr_zero(squares);
        return {.free_files = free_files ^ queen,
                .attacked_from_left = (attacked_from_left | queen) << 1,
                .attacked_from_right = (attacked_from_right | queen) >> 1};
    }
};

/// Returns the total weight of the tree whose root is `node`, with one task for each descendant.
template <class Library, class Node>
long sum_weights(Node node) {
    const unsigned child_count = node.get_child_count();
    if (child_count == 0) return node.get_weight();
    std::array<long, Node::max_child_count> weights{};
    auto group = Library::make_group();
    for (unsigned i = 0; i < child_count; ++i) {
        Library::spawn(group, [weight = &weights[i], child = node.get_child(i)] {
            *weight = sum_weights<Library>(child);
        });
    }
    Library::wait(group);
    long total = node.get_weight();
    for (unsigned i = 0; i < child_count; ++i) total += weights[i];
    return total;
}

/// Splits `range` into eight cubes, and runs them in two rounds of four. The four cubes of a round
/// write different quadrants of the result, so they run concurrently.
template <class Library>
void multiply_recursively(MatrixProduct& product, MatrixProduct::Range range) {
    if (range.side == 1) return product.multiply_blocks(range);
    const unsigned half = range.side / 2;
    auto group = Library::make_group();
    for (const unsigned inner : {range.inner, range.inner + half}) {
        for (const unsigned row : {range.row, range.row + half}) {
            for (const unsigned column : {range.column, range.column + half}) {
                Library::spawn(group, [&product, row, column, inner, half] {
                    multiply_recursively<Library>(
                        product, {.row = row, .column = column, .inner = inner, .side = half});
                });
            }
        }
        Library::wait(group);
    }
}

}  // namespace bench
