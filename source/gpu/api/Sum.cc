#include "PTL/gpu/Sum.hh"

#include "PTL/TaskGroup.hh"
#include "gpu/Tuning.hh"
#include "gpu/api/ArgumentChecks.hh"
#include "gpu/api/FusedSubmit.hh"
#include "gpu/api/HostFallback.hh"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <format>
#include <functional>
#include <numeric>
#include <type_traits>
#include <utility>

namespace PTL::detail {
namespace {

/// Integers are accumulated as unsigned, so that overflow wraps.
template <class T>
using SumAccumulator = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;

template <class T>
SumAccumulator<T> sum_serially(const T* data, std::size_t element_count) noexcept {
    // Independent partial sums let the compiler vectorize without reordering any addition.
    std::array<SumAccumulator<T>, 16> partial_sums{};
    const T* const end = data + element_count;
    for (; static_cast<std::size_t>(end - data) >= partial_sums.size();
         data += partial_sums.size()) {
        for (std::size_t i = 0; i < partial_sums.size(); ++i)
            partial_sums[i] += static_cast<SumAccumulator<T>>(data[i]);
    }
    for (; data != end; ++data) partial_sums[0] += static_cast<SumAccumulator<T>>(*data);
    return std::accumulate(partial_sums.begin(), partial_sums.end(), SumAccumulator<T>{});
}

/// Sums by recursive bisection. The splits depend only on `element_count`, so the result is bitwise
/// identical for every pool size.
template <class T>
SumAccumulator<T> sum_on_pool(const T* data, std::size_t element_count) {
    if (element_count < gpu_tuning::min_parallel_sum_element_count)
        return sum_serially(data, element_count);
    const std::size_t half_count = element_count / 2;
    TaskGroup<SumAccumulator<T>> second_half(std::plus<>{});
    second_half.exec([=] { return sum_on_pool(data + half_count, element_count - half_count); });
    return second_half.join(sum_on_pool(data, half_count));
}

template <class T>
constexpr ElementType get_element_type() {
    if (std::is_floating_point_v<T>)
        return sizeof(T) == 4 ? ElementType::float32 : ElementType::float64;
    if (sizeof(T) == 8) return ElementType::bits64;
    return std::is_signed_v<T> ? ElementType::int32 : ElementType::uint32;
}

/// Returns the number of aligned vectors that are entirely inside the array. They are the indices
/// of the work item; the kernel adds the elements before and after them separately.
template <class T>
std::size_t count_aligned_vectors(const T* data, std::size_t element_count) noexcept {
    constexpr std::size_t vector_bytes = SumArguments::vector_bytes;
    const auto address = reinterpret_cast<std::uintptr_t>(data);
    const std::size_t begin_index = (address + vector_bytes - 1) / vector_bytes;
    const std::size_t end_index = (address + (element_count * sizeof(T))) / vector_bytes;
    return std::max(begin_index, end_index) - begin_index;
}

[[noreturn]] void throw_misaligned_address(const void* data, std::size_t element_bytes) {
    throw gpu::Error(std::format(
        "PTL: sum was given the address {}, which is not a multiple of the element size, {} bytes",
        data, element_bytes));
}

}  // namespace

template <class Result, class T>
Future<Result> sum_elements(const T* data, std::size_t element_count,
                            FutureStateVector dependencies) {
    const std::size_t size_bytes = compute_size_bytes("sum", element_count, sizeof(T));
    check_not_null("sum", data, element_count);
    if (reinterpret_cast<std::uintptr_t>(data) % sizeof(T) != 0)
        throw_misaligned_address(data, sizeof(T));

    ThreadBatchCache& cache = ThreadBatchCache::get_for_current_thread();
    const PointerAttributes attributes =
        element_count == 0 ? PointerAttributes() : cache.get_pointer_attributes(data);
    if (attributes.memory_type != MemoryType::device) {
        return submit_host_item("sum", {attributes}, std::move(dependencies), [=] {
            return static_cast<Result>(sum_on_pool(data, element_count));
        });
    }
    check_device_bounds("sum", attributes, data, size_bytes);

    const FusedKernelDescriptor& kernel =
        BackendAccessGuard().get_backend().get_sum_kernel(get_element_type<T>());
    const FusedItemEntry<SumArguments> entry{{count_aligned_vectors(data, element_count), 0, 0},
                                             {data, element_count}};
    auto state = make_state<GpuResultState<Result>>();
    submit_fused_item(cache, {.state = *state,
                              .name = "sum",
                              .kernel = kernel,
                              .entry = &entry,
                              .device = attributes.device,
                              .input_attributes = attributes,
                              .dependencies = std::move(dependencies)});
    return FutureAccess::make_future<Result>(std::move(state));
}

template Future<double> sum_elements(const float*, std::size_t, FutureStateVector);
template Future<double> sum_elements(const double*, std::size_t, FutureStateVector);
template Future<std::int64_t> sum_elements(const int*, std::size_t, FutureStateVector);
template Future<std::int64_t> sum_elements(const long*, std::size_t, FutureStateVector);
template Future<std::int64_t> sum_elements(const long long*, std::size_t, FutureStateVector);
template Future<std::uint64_t> sum_elements(const unsigned*, std::size_t, FutureStateVector);
template Future<std::uint64_t> sum_elements(const unsigned long*, std::size_t, FutureStateVector);
template Future<std::uint64_t> sum_elements(const unsigned long long*, std::size_t,
                                            FutureStateVector);

}  // namespace PTL::detail
