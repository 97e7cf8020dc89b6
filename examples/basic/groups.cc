// Counts the ways to place queens on a board so that none attacks another. Each placement is a
// task, which creates a group of its own for the next row.

#include <PTL/TaskGroup.hh>

#include <functional>
#include <iostream>

namespace {

constexpr int board_size = 10;

/// The squares of one row that the queens above it attack, as bit masks.
struct Attacks {
    unsigned straight = 0;
    unsigned leftward = 0;
    unsigned rightward = 0;

    bool contains(unsigned square) const {
        return ((straight | leftward | rightward) & square) != 0;
    }

    /// Returns the attacks on the next row, after a queen is placed on `queen` in this one.
    Attacks get_next_row(unsigned queen) const {
        return {.straight = straight | queen,
                .leftward = (leftward | queen) << 1,
                .rightward = (rightward | queen) >> 1};
    }
};

long count_solutions(int row, Attacks attacks) {
    if (row == board_size) return 1;

    // `join` folds the tasks' results with `std::plus`. A group that names no pool uses the pool of
    // the calling worker, or else the default pool.
    PTL::TaskGroup<long> solutions(std::plus<>{});
    for (int column = 0; column < board_size; ++column) {
        const unsigned square = 1U << column;
        if (!attacks.contains(square))
            solutions.exec(count_solutions, row + 1, attacks.get_next_row(square));
    }
    // A worker runs the group's tasks while it waits, so nested groups do not deadlock.
    return solutions.join();
}

}  // namespace

int main() {
    const long solution_count = count_solutions(0, {});
    std::cout << board_size << " queens can be placed in " << solution_count << " ways\n";
    return solution_count == 724 ? 0 : 1;
}
