#pragma once

#include <array>
#include <vector>

namespace bench {

/// Two square matrices and their product, stored in blocks of 32 by 32 floats.
class MatrixProduct {
public:
    /// A cube in the iteration space of the three nested loops, in units of blocks.
    struct Range {
        unsigned row;
        unsigned column;
        unsigned inner;
        unsigned side;
    };

    /// `side` is the number of rows: a power of two, and at least 32.
    explicit MatrixProduct(unsigned side);

    /// Returns the whole iteration space. Each run adds a different constant to the product, so
    /// that `is_correct` rejects blocks that remain from an earlier run.
    Range start_run();

    /// Multiplies the two blocks of `range`, whose side must be 1, and accumulates the result.
    /// It is not inline, so that all libraries run the same machine code.
    void multiply_blocks(Range range);

    bool is_correct() const;

private:
    static constexpr unsigned block_side = 32;

    struct alignas(64) Block {
        std::array<std::array<float, block_side>, block_side> rows;
    };
    using Matrix = std::vector<Block>;

    std::size_t get_block_index(std::size_t row, std::size_t column) const {
        return (row * side_in_blocks_) + column;
    }
    std::vector<double> multiply_vector(const Matrix& matrix,
                                        const std::vector<double>& vector) const;

    unsigned side_in_blocks_;
    Matrix left_;
    Matrix right_;
    Matrix result_;
    unsigned constant_ = 0;
};

}  // namespace bench
