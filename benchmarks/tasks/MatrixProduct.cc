#include "benchmarks/tasks/MatrixProduct.hh"

#include "benchmarks/harness/Work.hh"

#include <numeric>

namespace bench {

MatrixProduct::MatrixProduct(unsigned side)
    : side_in_blocks_(side / block_side),
      left_(std::size_t{side_in_blocks_} * side_in_blocks_),
      right_(left_.size()),
      result_(left_.size()) {
    // The elements are small integers, so their sums are exact in any order.
    std::uint64_t seed = 0;
    for (Matrix* const matrix : {&left_, &right_}) {
        for (Block& block : *matrix) {
            for (auto& row : block.rows) {
                for (float& element : row) element = static_cast<float>(hash_bits(++seed) % 8);
            }
        }
    }
}

MatrixProduct::Range MatrixProduct::start_run() {
    constant_ = (constant_ + 1) % 1024;
    return {.row = 0, .column = 0, .inner = 0, .side = side_in_blocks_};
}

void MatrixProduct::multiply_blocks(Range range) {
    const auto& left = left_[get_block_index(range.row, range.inner)].rows;
    const auto& right = right_[get_block_index(range.inner, range.column)].rows;
    auto& result = result_[get_block_index(range.row, range.column)].rows;
    for (unsigned i = 0; i < block_side; ++i) {
        auto sums = result[i];
        if (range.inner == 0) sums.fill(static_cast<float>(constant_));
        for (unsigned k = 0; k < block_side; ++k) {
            for (unsigned j = 0; j < block_side; ++j) sums[j] += left[i][k] * right[k][j];
        }
        result[i] = sums;
    }
}

// Freivalds' algorithm, which takes quadratic time: both sides are multiplied by a random vector.
bool MatrixProduct::is_correct() const {
    std::vector<double> probe(std::size_t{side_in_blocks_} * block_side);
    for (std::size_t i = 0; i < probe.size(); ++i)
        probe[i] = static_cast<double>(1 + (hash_bits(i) % 999));
    const double offset = constant_ * std::reduce(probe.begin(), probe.end());
    std::vector<double> expected = multiply_vector(left_, multiply_vector(right_, probe));
    for (double& element : expected) element += offset;
    return multiply_vector(result_, probe) == expected;
}

std::vector<double> MatrixProduct::multiply_vector(const Matrix& matrix,
                                                   const std::vector<double>& vector) const {
    std::vector<double> product(vector.size());
    for (std::size_t i = 0; i < product.size(); ++i) {
        for (std::size_t j = 0; j < vector.size(); ++j) {
            const Block& block = matrix[get_block_index(i / block_side, j / block_side)];
            product[i] += block.rows[i % block_side][j % block_side] * vector[j];
        }
    }
    return product;
}

}  // namespace bench
