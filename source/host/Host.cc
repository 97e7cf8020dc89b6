#include "PTL/Host.hh"

#include "host/Launcher.hh"
#include "os/Process.hh"

#include <atomic>
#include <format>
#include <stdexcept>

namespace PTL {
namespace {

/// The arguments of `set_local_rank`. The alignment makes its atomic lock-free.
struct alignas(std::uint64_t) RankOverride {
    int rank;
    int size;  ///< 0 if there is no override.
};

std::atomic<RankOverride> rank_override{RankOverride{}};

}  // namespace

inline namespace v4 {

std::optional<LocalRank> local_rank() {
    const auto [rank, size] = rank_override.load();
    if (size == 0) return detail::find_launcher_rank();
    return LocalRank{.rank = rank, .size = size, .source = "set_local_rank"};
}

void set_local_rank(int rank, int size) {
    if (rank < 0 || rank >= size) {
        throw std::invalid_argument(std::format(
            "PTL: set_local_rank received rank {} of {}; pass 0 <= rank < size", rank, size));
    }
    rank_override.store({.rank = rank, .size = size});
}

void clear_local_rank() noexcept {
    rank_override.store({});
}

std::string host_name() {
    return os::get_host_name();
}

std::uint64_t host_hash() {
    return os::get_host_hash();
}

}  // namespace v4
}  // namespace PTL
