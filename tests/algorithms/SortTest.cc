#include "tests/algorithms/KeyDistributions.hh"
#include "tests/harness/Harness.hh"

#include <algorithm>
#include <cmath>
#include <deque>
#include <memory>
#include <numeric>
#include <random>

namespace {

using namespace test;

PTL_TEST_ON_POOLS(ParallelSort);

/// Compares `parallel_sort` with `std::sort` for each key distribution, at lengths up to
/// `max_length`. `convert_key` creates an element from a 64-bit key.
template <class Less, class ConvertKey>
void compare_with_std_sort(PTL::ThreadPool& pool, std::size_t max_length, Less less,
                           ConvertKey convert_key) {
    std::mt19937_64 random(5);
    if (is_sanitized_build) max_length /= 3;
    for (const KeyDistribution distribution : key_distributions) {
        for (std::size_t limit = max_length; limit != 0; limit /= 6) {
            const std::size_t length = limit - (random() % limit / 4);
            std::vector<decltype(convert_key(0))> values;
            for (const std::uint64_t key : generate_keys(distribution, length, random))
                values.push_back(convert_key(key));
            auto expected = values;
            std::ranges::sort(expected, less);
            PTL::parallel_sort(pool, values.begin(), values.end(), less);
            ASSERT_TRUE(values == expected)
                << "distribution " << std::to_underlying(distribution) << ", length " << length;
        }
    }
}

template <class T>
T narrow_key(std::uint64_t key) {
    return static_cast<T>(static_cast<std::int64_t>(key));
}

TEST_P(ParallelSort, SortsIntegers) {
    compare_with_std_sort(pool, 150'000, std::less<>(), narrow_key<std::uint64_t>);
    compare_with_std_sort(pool, 9000, std::greater<>(), narrow_key<std::int64_t>);
    compare_with_std_sort(pool, 9000, std::less<>(), narrow_key<std::int16_t>);
}

TEST_P(ParallelSort, SortsFloatingPointNumbers) {
    compare_with_std_sort(pool, 9000, std::less<>(), narrow_key<double>);
    compare_with_std_sort(pool, 9000, std::greater<>(), narrow_key<float>);
}

TEST_P(ParallelSort, SortsWithoutRadixKey) {
    const auto less_by_complement = [](std::uint64_t a, std::uint64_t b) { return ~a < ~b; };
    compare_with_std_sort(pool, 9000, less_by_complement, narrow_key<std::uint64_t>);
    compare_with_std_sort(pool, 36'000, std::less<>(),
                          [](std::uint64_t key) { return std::to_string(key); });
}

TEST_P(ParallelSort, OrdersEqualElementsIdenticallyAtAnyThreadCount) {
    std::mt19937_64 random(6);
    const std::vector<std::uint64_t> keys = generate_keys(KeyDistribution::uniform, 50'000, random);
    const auto sort_on_pool = [&](PTL::ThreadPool& target_pool) {
        std::deque<std::uint64_t> values(keys.begin(), keys.end());
        PTL::parallel_sort(target_pool, values.begin(), values.end(),
                           [](std::uint64_t& a, std::uint64_t& b) { return a % 1000 < b % 1000; });
        return values;
    };
    TestPool serial_pool(0);
    EXPECT_TRUE(sort_on_pool(pool) == sort_on_pool(serial_pool));
}

TEST_P(ParallelSort, KeepsAllElementsIfComparisonThrowsOrIsInconsistent) {
    constexpr int element_count = 10'000;
    std::mt19937_64 random(7);
    for (int throwing_call = 1; throwing_call < 1'000'000;
         throwing_call += (throwing_call / 2) + 1) {
        // An element that was moved out and not restored leaves a null pointer.
        std::vector<std::unique_ptr<int>> elements(element_count);
        for (int value = 0; auto& element : elements) element = std::make_unique<int>(value++);
        std::ranges::shuffle(elements, random);
        std::atomic<int> call_count{0};
        const bool is_inconsistent = throwing_call % 3 == 0;
        const auto less = [&](const auto& a, const auto& b) {
            const int call_number = ++call_count;
            if (call_number == throwing_call) throw std::runtime_error("comparison failed");
            return is_inconsistent ? call_number % 7 != 0 : *a < *b;
        };
        bool has_thrown = false;
        try {
            PTL::parallel_sort(pool, elements.begin(), elements.end(), less);
        } catch (const std::runtime_error&) {
            has_thrown = true;
        }
        ASSERT_EQ(has_thrown, call_count >= throwing_call);
        ASSERT_EQ(std::count(elements.begin(), elements.end(), nullptr), 0);
    }
}

TEST(ParallelSort, DetectsSingleInversionAtAnyIndex) {
    TestPool pool(2);
    std::vector<int> values = make_iota_vector(700);
    for (std::size_t i = 1; i < values.size(); ++i) {
        std::swap(values[i - 1], values[i]);
        PTL::parallel_sort(pool, values.begin(), values.end());
        ASSERT_TRUE(std::ranges::is_sorted(values)) << "inversion at index " << i;
    }
}

TEST(ParallelSort, KeepsAllElementsWithNans) {
    TestPool pool(2);
    std::vector<double> values(20'000);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = i % 4 == 0 ? NAN : static_cast<double>(i * 7919 % 1000);
    PTL::parallel_sort(pool, values.begin(), values.end());
    EXPECT_EQ(std::ranges::count_if(values, [](double value) { return std::isnan(value); }), 5000);
}

// McIlroy's adversary assigns the elements' values lazily, during the comparisons, so that each
// pivot is nearly the minimum of its range.
TEST(ParallelSort, IsNotQuadraticForAdversarialInput) {
    constexpr std::size_t element_count = 20'000;
    constexpr std::size_t unassigned = element_count;  // It is above all assigned values.
    std::vector<std::size_t> values(element_count, unassigned);
    std::vector<std::size_t> indices(element_count);
    std::ranges::iota(indices, 0UZ);
    // These make the input neither sorted nor reversed.
    values[0] = 1;
    values[1] = 0;
    values[2] = 2;
    std::size_t next_value = 3;
    std::size_t pivot_candidate = 0;
    std::size_t call_count = 0;
    const auto adversarial_less = [&](std::size_t a, std::size_t b) {
        ++call_count;
        if (values[a] == unassigned && values[b] == unassigned)
            values[a == pivot_candidate ? a : b] = next_value++;
        if (values[a] == unassigned || values[b] == unassigned)
            pivot_candidate = values[a] == unassigned ? a : b;
        return values[a] < values[b];
    };
    TestPool serial_pool(0);
    PTL::parallel_sort(serial_pool, indices.begin(), indices.end(), adversarial_less);
    EXPECT_TRUE(std::ranges::is_sorted(indices, {}, [&](std::size_t i) { return values[i]; }));
    EXPECT_LT(call_count, 100 * element_count);
}

}  // namespace
