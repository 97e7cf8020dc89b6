// parallel_reduce, parallel_inclusive_scan and parallel_exclusive_scan.

#include "tests/harness/Harness.hh"

#include <climits>
#include <cmath>
#include <memory>
#include <numeric>
#include <random>

namespace {

using namespace test;

PTL_TEST_ON_POOLS(ReduceScan);

/// The map x -> scale * x + offset. `+` composes two maps, which is associative but not
/// commutative.
struct AffineMap {
    std::uint64_t scale;
    std::uint64_t offset;

    AffineMap operator+(const AffineMap& next) const {
        return {.scale = scale * next.scale, .offset = (offset * next.scale) + next.offset};
    }
    bool operator==(const AffineMap&) const = default;
};

constexpr AffineMap initial_map{.scale = 3, .offset = 5};

/// Returns a random number of random maps. Every 50th round is long enough for the single-pass scan
/// on a small pool.
std::vector<AffineMap> generate_maps(std::mt19937_64& random, int round) {
    std::vector<AffineMap> maps(round % 50 == 0 ? 300'007 : random() % (2UZ << (round % 14)));
    for (AffineMap& map : maps) map = {.scale = random() | 1, .offset = random()};
    return maps;
}

TEST_P(ReduceScan, ReduceMatchesAccumulateForNonCommutativeOperation) {
    std::mt19937_64 random(2);
    for (int round = 0; round < 200; ++round) {
        const std::vector<AffineMap> maps = generate_maps(random, round);
        ASSERT_EQ(PTL::parallel_reduce(pool, 0, maps.size(), initial_map,
                                       [&](std::size_t i) { return maps[i]; }),
                  std::accumulate(maps.begin(), maps.end(), initial_map));
    }
}

TEST_P(ReduceScan, ScansMatchStandardScansForNonCommutativeOperation) {
    std::mt19937_64 random(3);
    for (int round = 0; round < 150; ++round) {
        std::vector<AffineMap> maps = generate_maps(random, round);
        std::vector<AffineMap> expected(maps.size());
        std::vector<AffineMap> actual(maps.size());
        std::inclusive_scan(maps.begin(), maps.end(), expected.begin());
        ASSERT_EQ(PTL::parallel_inclusive_scan(pool, maps.begin(), maps.end(), actual.begin()),
                  actual.end());
        ASSERT_TRUE(actual == expected);
        std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), initial_map);
        PTL::parallel_exclusive_scan(pool, maps.begin(), maps.end(), maps.begin(), initial_map);
        ASSERT_TRUE(maps == expected);
    }
}

TEST_P(ReduceScan, ScanPreservesOperandOrderForFloatingPoint) {
    std::vector<double> numbers(70'001);
    std::ranges::iota(numbers, 1);
    std::vector<double> actual(numbers.size());
    const auto select_right = [](double /*left*/, double right) { return right; };
    PTL::parallel_exclusive_scan(pool, numbers.begin(), numbers.end(), actual.begin(), 0,
                                 select_right);
    for (std::size_t i = 0; i < actual.size(); ++i) ASSERT_EQ(actual[i], static_cast<double>(i));
    PTL::parallel_inclusive_scan(pool, numbers.begin(), numbers.end(), numbers.begin());
    EXPECT_EQ(numbers.back(), 70'001.0 * 35'001);
}

TEST_P(ReduceScan, ResultsAreBitwiseIdenticalAtAnyThreadCount) {
    TestPool serial_pool(0);
    std::mt19937_64 random(4);
    for (const std::size_t length : {7U, 1000U, 200'003U, 500'009U}) {
        std::vector<double> numbers(length);
        for (double& number : numbers) {
            number =
                std::ldexp(static_cast<double>(random()) - 9e18, static_cast<int>(random() % 30));
        }
        // Returns the prefix sums, followed by the result of the reduction.
        const auto compute_sums = [&](PTL::ThreadPool& target_pool) {
            std::vector<double> sums(length + 1);
            PTL::parallel_inclusive_scan(target_pool, numbers.begin(), numbers.end(), sums.begin());
            sums.back() = PTL::parallel_reduce(target_pool, 0, length, 0.0,
                                               [&](std::size_t i) { return numbers[i]; });
            return sums;
        };
        const std::vector<double> expected = compute_sums(serial_pool);
        for (int round = 0; round < 3; ++round) ASSERT_TRUE(compute_sums(pool) == expected);
    }
}

TEST_P(ReduceScan, AcceptsTypesThatOwnMemory) {
    const auto make_pointer = [](int i) { return std::make_unique<int>(i); };
    const auto select_max = [](std::unique_ptr<int> a, std::unique_ptr<int> b) {
        return *a < *b ? std::move(b) : std::move(a);
    };
    EXPECT_EQ(*PTL::parallel_reduce(pool, 0, 5000, make_pointer(-1), make_pointer, select_max),
              4999);

    const auto append_text = [](std::string& text, const std::string& suffix) {
        return std::move(text += suffix);
    };
    EXPECT_EQ(PTL::parallel_reduce(
                  pool, 8, 12, std::string(), [](int i) { return std::to_string(i); }, append_text),
              "891011");

    std::vector<std::string> words(300, "ab");
    PTL::parallel_inclusive_scan(pool, words.begin(), words.end(), words.begin());
    for (std::size_t i = 0; i < words.size(); ++i) ASSERT_EQ(words[i].size(), 2 * (i + 1));
}

TEST_P(ReduceScan, OperationMayReturnReferenceToConvertedArgument) {
    const std::vector<const char*> words{"a string that is too long to be stored inline",
                                         "z, which is also too long to be stored inline", "b"};
    const auto select_max = [](const std::string& left,
                               const std::string& right) -> const std::string& {
        return std::max(left, right);  // NOLINT(bugprone-return-const-ref-from-parameter)
    };
    std::vector<std::string> maxima(words.size());
    PTL::parallel_exclusive_scan(pool, words.begin(), words.end(), maxima.begin(), std::string(),
                                 select_max);
    EXPECT_EQ(maxima, (std::vector<std::string>{"", words[0], words[1]}));
}

TEST_P(ReduceScan, ReduceUsesCommonTypeOfIdentityAndItems) {
    EXPECT_EQ(PTL::parallel_reduce(pool, 0, 9, 0, [](int) { return 0.5; }), 4.5);
    EXPECT_EQ(PTL::parallel_reduce(pool, INT_MAX - 1000, INT_MAX, 0,
                                   [](int i) { return std::int64_t{i}; }),
              2'147'483'146'500);
    EXPECT_THAT([&] { PTL::parallel_reduce(pool, 0, 9, -1, [](int) { return 1U; }); },
                throws_with_message<std::invalid_argument>("start from -1"));
}

TEST_P(ReduceScan, ReduceReturnsIdentityForReversedRange) {
    EXPECT_EQ(PTL::parallel_reduce(pool, 5, 0, 42, [](int i) { return i; }), 42);
}

TEST_P(ReduceScan, RethrowsExceptionOfOperation) {
    std::vector<int> numbers(50'000, 1);
    numbers[31'000] = -1;
    std::atomic<bool> has_thrown{false};
    const auto add_or_throw = [&](int left, int right) {
        if ((left < 0 || right < 0) && !has_thrown.exchange(true))
            throw std::domain_error("negative operand");
        return left + right;
    };
    EXPECT_THROW(
        PTL::parallel_reduce(
            pool, 0, numbers.size(), 0, [&](std::size_t i) { return numbers[i]; }, add_or_throw),
        std::domain_error);
    has_thrown = false;
    EXPECT_THROW(PTL::parallel_inclusive_scan(pool, numbers.begin(), numbers.end(), numbers.begin(),
                                              add_or_throw),
                 std::domain_error);
}

}  // namespace
