#include "pool/DefaultPoolSize.hh"

#include "PTL/GetEnv.hh"
#include "PTL/ThreadPool.hh"

#include <algorithm>
#include <atomic>
#include <format>
#include <optional>
#include <stdexcept>
#include <string>

namespace PTL {
namespace {

/// The argument of the last `ThreadPool::set_default_size`. 0 means that it is unset.
std::atomic<std::size_t> default_size_override{0};

/// Returns the value of `PTL_NUM_THREADS`, or `std::nullopt` if it is unset or empty. Throws
/// `std::invalid_argument` if it is not a valid pool size.
std::optional<std::size_t> find_size_in_environment() {
    const std::string name = "PTL_NUM_THREADS";
    const std::string text = detail::read_env(name);
    if (text.empty()) return std::nullopt;
    std::size_t size = 0;
    if (detail::try_parse_value(text, size) && size >= 1 && size <= ThreadPool::max_size)
        return size;
    detail::throw_invalid_env(name, text,
                              std::format("an integer from 1 to {}", ThreadPool::max_size));
}

}  // namespace

detail::CpuBudget detail::compute_default_pool_size() {
    if (const std::size_t size = default_size_override.load())
        return {.count = size, .reason = "set_default_size was called"};
    if (const std::optional<std::size_t> size = find_size_in_environment())
        return {.count = *size, .reason = "PTL_NUM_THREADS is set"};
    CpuBudget budget = compute_cpu_budget(CpuLimits::query_limits());
    budget.count = std::min(budget.count, ThreadPool::max_size);
    return budget;
}

inline namespace v4 {

ThreadPool::size_type ThreadPool::get_default_size() {
    return detail::compute_default_pool_size().count;
}

void ThreadPool::set_default_size(size_type worker_count) {
    if (worker_count > max_size) {
        throw std::invalid_argument(
            std::format("PTL: a default pool size of {} workers is too large; the limit is {}",
                        worker_count, max_size));
    }
    default_size_override.store(worker_count);
}

}  // namespace v4
}  // namespace PTL
