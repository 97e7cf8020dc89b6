#pragma once

#include "PTL/detail/support/FunctionRef.hh"
#include "gpu/backend/Backend.hh"
#include "gpu/memory/StagingPool.hh"

#include <cstddef>

namespace PTL::detail {

/// Copies between pageable host memory and one device, in chunks, through pinned staging buffers.
/// One thread's `memcpy` is slower than the bus, so the chunks of a large copy are distributed over
/// tasks on the caller's pool.
///
/// Any thread that is bound to the device may call it. It has no mutable state.
class StagedCopier {
public:
    StagedCopier(Backend& backend, int device, StagingPool& pool) noexcept
        : backend_(backend), device_(device), pool_(pool) {}

    /// Returns when all of `source` has been read. The last chunks may still be pending on
    /// `stream`.
    void upload(void* destination, const void* source, std::size_t size_bytes, StreamHandle stream);

    /// Returns when all of `destination` has been written.
    void download(void* destination, const void* source, std::size_t size_bytes,
                  StreamHandle stream);

private:
    using StagingBuffer = StagingPool::StagingBuffer;
    using CopyChunk = FunctionRef<const StagingBuffer&, std::size_t, std::size_t>;

    /// Calls `copy_chunk(buffer, offset, chunk_bytes)` for each chunk, possibly concurrently.
    void for_each_chunk(std::size_t size_bytes, CopyChunk copy_chunk);
    void record_last_use(const StagingBuffer& buffer, StreamHandle stream);

    Backend& backend_;
    const int device_;
    StagingPool& pool_;
};

}  // namespace PTL::detail
