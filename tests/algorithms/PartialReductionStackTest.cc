#include "PTL/detail/algorithms/PartialReductionStack.hh"

#include "tests/harness/Harness.hh"

#include <algorithm>
#include <random>

namespace {

using namespace test;
using Stack = PTL::detail::PartialReductionStack<std::string>;

/// Combines two values into a text that shows how the operations were grouped.
std::string parenthesize(const std::string& left, const std::string& right) {
    return '(' + left + ' ' + right + ')';
}

void push_leaves(Stack& stack, std::uint64_t from, std::uint64_t to) {
    for (std::uint64_t index = from; index != to; ++index) {
        stack.push_subtree(
            {.first_leaf_index = index, .leaf_count = 1, .value = std::to_string(index)},
            parenthesize);
    }
}

std::vector<std::string> list_values(Stack& stack) {
    std::vector<std::string> values;
    for (const Stack::Subtree& subtree : stack.get_subtrees()) values.push_back(subtree.value);
    return values;
}

std::string merge_stacks(std::vector<std::optional<Stack>>& stacks) {
    std::string accumulator = "identity";
    PTL::detail::merge_partial_reductions(accumulator, stacks, parenthesize);
    return accumulator;
}

TEST(PartialReductionStack, CombinesSiblingsIntoCompleteSubtrees) {
    Stack stack;
    push_leaves(stack, 0, 7);
    EXPECT_THAT(list_values(stack), ElementsAre("((0 1) (2 3))", "(4 5)", "6"));
    push_leaves(stack, 7, 8);
    EXPECT_THAT(list_values(stack), ElementsAre("(((0 1) (2 3)) ((4 5) (6 7)))"));
    EXPECT_EQ(stack.get_subtrees().front().leaf_count, 8U);
}

TEST(PartialReductionStack, DoesNotCombineAdjacentSubtreesOfDifferentParents) {
    Stack stack;
    push_leaves(stack, 1, 6);
    EXPECT_THAT(list_values(stack), ElementsAre("1", "(2 3)", "(4 5)"));
}

TEST(PartialReductionStack, DoesNotCombineAcrossGap) {
    Stack stack;
    push_leaves(stack, 0, 1);
    push_leaves(stack, 3, 4);
    EXPECT_THAT(list_values(stack), ElementsAre("0", "3"));
}

TEST(PartialReductionStack, MergeFoldsRemainingSubtreesFromLeft) {
    std::vector<std::optional<Stack>> stacks(3);  // The last participant had no leaves.
    push_leaves(stacks[0].emplace(), 3, 7);
    push_leaves(stacks[1].emplace(), 0, 3);
    EXPECT_EQ(merge_stacks(stacks), "(((identity ((0 1) (2 3))) (4 5)) 6)");
}

TEST(PartialReductionStack, MergeDoesNotDependOnAssignmentOfLeaves) {
    constexpr std::uint64_t leaf_count = 203;
    std::vector<std::optional<Stack>> serial_stacks(1);
    push_leaves(serial_stacks[0].emplace(), 0, leaf_count);
    const std::string expected = merge_stacks(serial_stacks);

    std::mt19937 random(8);
    for (int round = 0; round < 20; ++round) {
        std::vector<std::pair<std::uint64_t, std::uint64_t>> claims;
        for (std::uint64_t from = 0; from != leaf_count; from = claims.back().second)
            claims.emplace_back(from,
                                std::min<std::uint64_t>(from + 1 + (random() % 9), leaf_count));
        // Shuffled claims also make the stacks exceed their inline capacity.
        std::ranges::shuffle(claims, random);
        std::vector<std::optional<Stack>> stacks(3);
        for (std::optional<Stack>& stack : stacks) stack.emplace();
        for (const auto& [from, to] : claims)
            push_leaves(*stacks[random() % stacks.size()], from, to);
        ASSERT_EQ(merge_stacks(stacks), expected);
    }
}

}  // namespace
