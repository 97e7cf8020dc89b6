// The serial building blocks of parallel_sort.

#include "PTL/detail/algorithms/sort/Introsort.hh"
#include "PTL/detail/algorithms/sort/Partition.hh"
#include "PTL/detail/algorithms/sort/RadixSort.hh"
#include "tests/algorithms/KeyDistributions.hh"
#include "tests/harness/Harness.hh"

#include <algorithm>
#include <limits>
#include <memory>
#include <random>

namespace {

using namespace test;
using PTL::detail::RadixKey;
using PTL::detail::SortRange;
using Keys = std::vector<std::uint64_t>;

/// Calls `check_keys(keys)` for each distribution, at lengths around the algorithms' thresholds.
template <class Check>
void for_each_input(Check check_keys) {
    std::mt19937_64 random(9);
    for (const KeyDistribution distribution : key_distributions) {
        for (const std::size_t length : {0U, 1U, 2U, 3U, 16U, 17U, 63U, 64U, 65U, 129U, 700U}) {
            SCOPED_TRACE(testing::Message() << "distribution " << std::to_underlying(distribution)
                                            << ", length " << length);
            check_keys(generate_keys(distribution, length, random));
        }
    }
}

/// Expects that `sort(first, last, less)` sorts each input.
template <class Sort>
void expect_sorts_all_inputs(Sort sort) {
    for_each_input([&](Keys keys) {
        Keys expected = keys;
        std::ranges::sort(expected);
        std::less<> less;
        sort(keys.begin(), keys.end(), less);
        EXPECT_EQ(keys, expected);
    });
}

/// Expects that `sort(first, last, less)` loses no element, whichever call of `less` throws.
template <class Sort>
void expect_keeps_elements_on_exception(Sort sort) {
    constexpr int element_count = 23;
    for (int throwing_call = 1;; ++throwing_call) {
        std::vector<std::unique_ptr<int>> elements(element_count);
        for (int i = 0; auto& element : elements)
            element = std::make_unique<int>(i++ * 7 % element_count);
        int call_count = 0;
        auto less = [&](const auto& a, const auto& b) {
            if (++call_count == throwing_call) throw std::runtime_error("comparison failed");
            return *a < *b;
        };
        try {
            return sort(elements.begin(), elements.end(), less);
        } catch (const std::runtime_error&) {
            ASSERT_EQ(std::count(elements.begin(), elements.end(), nullptr), 0) << throwing_call;
        }
    }
}

constexpr auto run_insertion_sort = [](auto first, auto last, auto& less) {
    PTL::detail::insertion_sort(first, last, less);
};
constexpr auto run_heap_sort = [](auto first, auto last, auto& less) {
    PTL::detail::heap_sort(first, last, less);
};
constexpr auto run_introsort = [](auto first, auto last, auto& less) {
    PTL::detail::introsort(SortRange<decltype(first)>::make_root(first, last), less);
};
constexpr auto run_partition = [](auto first, auto last, const auto& predicate) {
    return PTL::detail::partition_serially(first, last, predicate);
};

TEST(InsertionSort, SortsAllDistributions) {
    expect_sorts_all_inputs(run_insertion_sort);
}

TEST(InsertionSort, KeepsAllElementsIfComparisonThrows) {
    expect_keeps_elements_on_exception(run_insertion_sort);
}

TEST(HeapSort, SortsAllDistributions) {
    expect_sorts_all_inputs(run_heap_sort);
}

TEST(HeapSort, KeepsAllElementsIfComparisonThrows) {
    expect_keeps_elements_on_exception(run_heap_sort);
}

TEST(Introsort, SortsAllDistributions) {
    expect_sorts_all_inputs(run_introsort);
}

TEST(Introsort, SortsAfterReachingDepthLimit) {
    expect_sorts_all_inputs([](auto first, auto last, auto& less) {
        auto range = SortRange<decltype(first)>::make_root(first, last);
        range.remaining_depth = 1;
        PTL::detail::introsort(range, less);
    });
}

TEST(Introsort, KeepsAllElementsIfComparisonThrows) {
    expect_keeps_elements_on_exception(run_introsort);
}

template <class T>
void expect_partitions(std::vector<T> values) {
    const std::vector<T> original = values;
    const auto is_below_middle = [&](const T& value) {
        return value < original[original.size() / 2];
    };
    const auto boundary = run_partition(values.begin(), values.end(), is_below_middle);
    EXPECT_TRUE(std::all_of(values.begin(), boundary, is_below_middle));
    EXPECT_TRUE(std::none_of(boundary, values.end(), is_below_middle));
    EXPECT_TRUE(std::ranges::is_permutation(values, original));
}

TEST(SerialPartition, PartitionsCheapElementsWithLomutoScheme) {
    static_assert(PTL::detail::is_cheap_to_copy<Keys::iterator>);
    for_each_input([](const Keys& keys) { expect_partitions(keys); });
}

TEST(SerialPartition, PartitionsOtherElementsInBlocks) {
    static_assert(!PTL::detail::is_cheap_to_copy<std::vector<std::string>::iterator>);
    for_each_input([](const Keys& keys) {
        std::vector<std::string> texts(keys.size());
        std::ranges::transform(keys, texts.begin(),
                               [](std::uint64_t key) { return std::to_string(key); });
        expect_partitions(texts);
    });
}

TEST(SortRange, SplitMovesPivotToFinalPosition) {
    std::vector<int> values = make_iota_vector(500);
    std::ranges::shuffle(values, std::mt19937(10));
    auto right = SortRange<std::vector<int>::iterator>::make_root(values.begin(), values.end());
    const int initial_depth = right.remaining_depth;
    std::less<> less;
    const auto left = right.split_at_pivot(less, run_partition);

    ASSERT_EQ(left.last + 1, right.first);
    const int pivot = *left.last;
    EXPECT_EQ(left.last - values.begin(), pivot);
    EXPECT_TRUE(std::all_of(left.first, left.last, [&](int value) { return value < pivot; }));
    EXPECT_FALSE(left.has_lower_bound);
    EXPECT_TRUE(right.has_lower_bound);
    EXPECT_EQ(left.remaining_depth, initial_depth - 1);
    EXPECT_EQ(right.remaining_depth, initial_depth - 1);
}

TEST(SortRange, SplitRemovesAllElementsEqualToLowerBound) {
    std::vector<int> values(500, 7);
    auto right = SortRange<std::vector<int>::iterator>::make_root(values.begin(), values.end());
    std::less<> less;
    EXPECT_EQ(right.split_at_pivot(less, run_partition).size(), 0U);
    EXPECT_EQ(right.size(), 499U);
    EXPECT_EQ(right.split_at_pivot(less, run_partition).size(), 0U);
    EXPECT_EQ(right.size(), 0U);
}

/// Expects that the keys of `values`, which are strictly ascending, follow both sort orders.
template <class T>
void expect_keys_preserve_order(const std::vector<T>& values) {
    const RadixKey<T, std::less<>> ascending_key;
    const RadixKey<T, std::greater<>> descending_key;
    for (std::size_t i = 1; i < values.size(); ++i) {
        EXPECT_LT(ascending_key(values[i - 1]), ascending_key(values[i])) << "index " << i;
        EXPECT_GT(descending_key(values[i - 1]), descending_key(values[i])) << "index " << i;
    }
}

template <class T>
std::vector<T> list_floating_point_extremes() {
    using Limits = std::numeric_limits<T>;
    return {-Limits::infinity(),
            Limits::lowest(),
            -1,
            -Limits::denorm_min(),
            0,
            Limits::denorm_min(),
            1,
            Limits::max(),
            Limits::infinity()};
}

TEST(RadixKey, PreservesOrderOfIntegers) {
    expect_keys_preserve_order<std::int8_t>({INT8_MIN, -1, 0, 1, INT8_MAX});
    expect_keys_preserve_order<std::int64_t>({INT64_MIN, -1, 0, 1, INT64_MAX});
    expect_keys_preserve_order<std::uint64_t>({0, 1, INT64_MAX, UINT64_MAX - 1, UINT64_MAX});
}

TEST(RadixKey, PreservesOrderOfFloatingPointNumbers) {
    expect_keys_preserve_order(list_floating_point_extremes<float>());
    expect_keys_preserve_order(list_floating_point_extremes<double>());
}

TEST(RadixKey, SupportsOnlyNumbersWithStandardComparisons) {
    // NOLINTBEGIN(modernize-use-transparent-functors): the typed functors are under test.
    EXPECT_TRUE((RadixKey<int, std::greater<int>>::is_supported));
    EXPECT_FALSE((RadixKey<int, std::less<unsigned>>::is_supported));
    // NOLINTEND(modernize-use-transparent-functors)
    EXPECT_FALSE((RadixKey<int, bool (*)(int, int)>::is_supported));
    EXPECT_FALSE((RadixKey<std::string, std::less<>>::is_supported));
}

TEST(RadixSort, SortsAllDistributions) {
    expect_sorts_all_inputs([](auto first, auto last, auto& /*less*/) {
        Keys buffer(static_cast<std::size_t>(last - first));
        PTL::detail::radix_sort(first, last, buffer.data(), RadixKey<std::uint64_t, std::less<>>());
    });
}

TEST(RadixSort, DigitPassesAreStable) {
    Keys keys{0x31, 0x12, 0x30, 0x11, 0x20, 0x13};
    Keys buffer(keys.size());
    PTL::detail::sort_by_two_digits(keys.begin(), keys.end(), buffer.data(), std::identity(),
                                    /*shift=*/4, /*bit_count=*/2);
    EXPECT_THAT(keys, ElementsAre(0x12, 0x11, 0x13, 0x20, 0x31, 0x30));
}

TEST(IntervalList, IndexesIntervalsAsOneSequence) {
    using testing::Pair;
    PTL::detail::IntervalList intervals;
    EXPECT_EQ(intervals.size(), 0U);
    intervals.add_interval(10, 13);
    intervals.add_interval(20, 20);
    intervals.add_interval(35, 30);
    intervals.add_interval(40, 42);
    EXPECT_EQ(intervals.size(), 5U);
    EXPECT_THAT(intervals.locate_index(0), Pair(10U, 3U));
    EXPECT_THAT(intervals.locate_index(2), Pair(12U, 1U));
    EXPECT_THAT(intervals.locate_index(3), Pair(40U, 2U));
    EXPECT_THAT(intervals.locate_index(4), Pair(41U, 1U));
}

}  // namespace
