// Validation of the arrays that the application passes. Each check throws a `gpu::Error` whose
// message starts with `operation`. The checks are inline, and only their error paths are not.
#pragma once

#include "gpu/backend/Backend.hh"

#include <cstddef>
#include <cstdint>

namespace PTL::detail {

[[noreturn]] void throw_size_overflow(const char* operation, std::size_t element_count,
                                      std::size_t element_bytes);
[[noreturn]] void throw_null_pointer(const char* operation, std::size_t element_count);
[[noreturn]] void throw_out_of_bounds(const char* operation, std::size_t size_bytes,
                                      std::size_t remaining_bytes);

/// Returns `element_count * element_bytes`, and throws if that exceeds `PTRDIFF_MAX`.
inline std::size_t compute_size_bytes(const char* operation, std::size_t element_count,
                                      std::size_t element_bytes) {
    if (element_count > PTRDIFF_MAX / element_bytes)
        throw_size_overflow(operation, element_count, element_bytes);
    return element_count * element_bytes;
}

/// Throws if `pointer` is null, unless `element_count` is 0.
inline void check_not_null(const char* operation, const void* pointer, std::size_t element_count) {
    if (!pointer && element_count != 0) throw_null_pointer(operation, element_count);
}

/// Throws if `pointer` is device memory and `size_bytes` exceeds the rest of its allocation. An
/// out-of-bounds access on the device could make the whole context unusable.
inline void check_device_bounds(const char* operation, const PointerAttributes& attributes,
                                const void* pointer, std::size_t size_bytes) {
    const std::size_t remaining_bytes = attributes.get_remaining_bytes(pointer);
    if (attributes.memory_type == MemoryType::device && size_bytes > remaining_bytes)
        throw_out_of_bounds(operation, size_bytes, remaining_bytes);
}

}  // namespace PTL::detail
