#include "gpu/api/ArgumentChecks.hh"

#include "PTL/gpu/Error.hh"

#include <format>

namespace PTL::detail {

void throw_size_overflow(const char* operation, std::size_t element_count,
                         std::size_t element_bytes) {
    throw gpu::Error(std::format(
        "PTL: {} of {} elements of {} bytes is larger than any memory; was the count negative?",
        operation, element_count, element_bytes));
}

void throw_null_pointer(const char* operation, std::size_t element_count) {
    throw gpu::Error(std::format(
        "PTL: {} of {} elements was given a null pointer, which is valid only for 0 elements",
        operation, element_count));
}

void throw_out_of_bounds(const char* operation, std::size_t size_bytes,
                         std::size_t remaining_bytes) {
    throw gpu::Error(
        std::format("PTL: {} of {} bytes goes past the end of its device memory: the allocation "
                    "ends {} bytes after the pointer; check the element count",
                    operation, size_bytes, remaining_bytes));
}

}  // namespace PTL::detail
