#include "benchmarks/harness/Row.hh"

#include <format>

namespace bench {

std::string format_count(std::size_t count) {
    if (count < 1000) return std::to_string(count);
    return std::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_bytes(std::size_t bytes) {
    for (const char* const unit : {"B", "KiB", "MiB"}) {
        if (bytes % 1024 != 0) return std::format("{} {}", bytes, unit);
        bytes /= 1024;
    }
    return std::format("{} GiB", bytes);
}

}  // namespace bench
