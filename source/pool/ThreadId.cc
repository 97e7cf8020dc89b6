#include "pool/ThreadId.hh"

#include "PTL/Threading.hh"

#include <atomic>
#include <optional>

namespace PTL {
namespace {

std::atomic<std::uintmax_t> next_thread_id{0};
thread_local std::optional<int> current_thread_id;

}  // namespace

bool detail::has_thread_id() noexcept {
    return current_thread_id.has_value();
}

void detail::reserve_thread_ids(std::uintmax_t max_id) noexcept {
    std::uintmax_t next_id = next_thread_id.load();
    while (next_id <= max_id && !next_thread_id.compare_exchange_weak(next_id, max_id + 1))
        continue;
}

inline namespace v4 {

int GetThreadId() noexcept {
    if (!current_thread_id) current_thread_id = static_cast<int>(next_thread_id++);
    return *current_thread_id;
}

void SetThreadId(int id) noexcept {
    current_thread_id = id;
}

}  // namespace v4
}  // namespace PTL
