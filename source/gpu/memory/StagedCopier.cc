#include "gpu/memory/StagedCopier.hh"

#include "PTL/TaskGroup.hh"
#include "gpu/Tuning.hh"
#include "gpu/backend/DeviceGuard.hh"
#include "support/FirstException.hh"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>

namespace PTL::detail {
namespace {

/// Returns the size, in whole pages, that gives each copy task one chunk, within the chunk limits.
std::size_t compute_chunk_bytes(std::size_t size_bytes) noexcept {
    constexpr std::size_t page_bytes = 4096;
    const std::size_t page_count = (size_bytes / gpu_tuning::max_copy_task_count / page_bytes) + 1;
    return std::clamp(page_count * page_bytes, gpu_tuning::min_copy_chunk_bytes,
                      gpu_tuning::max_copy_chunk_bytes);
}

}  // namespace

void StagedCopier::upload(void* destination, const void* source, std::size_t size_bytes,
                          StreamHandle stream) {
    for_each_chunk(
        size_bytes, [&](const StagingBuffer& buffer, std::size_t offset, std::size_t chunk_bytes) {
            std::memcpy(buffer.memory, static_cast<const std::byte*>(source) + offset, chunk_bytes);
            backend_.memcpy_async(static_cast<std::byte*>(destination) + offset, buffer.memory,
                                  chunk_bytes, stream);
            record_last_use(buffer, stream);
        });
}

void StagedCopier::download(void* destination, const void* source, std::size_t size_bytes,
                            StreamHandle stream) {
    for_each_chunk(
        size_bytes, [&](const StagingBuffer& buffer, std::size_t offset, std::size_t chunk_bytes) {
            backend_.memcpy_async(buffer.memory, static_cast<const std::byte*>(source) + offset,
                                  chunk_bytes, stream);
            record_last_use(buffer, stream);
            backend_.synchronize(buffer.last_use_event);
            std::memcpy(static_cast<std::byte*>(destination) + offset, buffer.memory, chunk_bytes);
        });
}

void StagedCopier::record_last_use(const StagingBuffer& buffer, StreamHandle stream) {
    try {
        backend_.record_event(buffer.last_use_event, stream);
    } catch (...) {
        // Without the event, the next user of `buffer` could not wait for the pending copy.
        backend_.synchronize_ignoring_errors(stream);
        throw;
    }
}

void StagedCopier::for_each_chunk(std::size_t size_bytes, CopyChunk copy_chunk) {
    const std::size_t chunk_bytes = compute_chunk_bytes(size_bytes);
    std::atomic<std::size_t> next_offset{0};
    const auto copy_remaining_chunks = [&] {
        for (std::size_t offset = 0; (offset = next_offset.fetch_add(chunk_bytes)) < size_bytes;) {
            StagingPool::StagingBufferGuard guard(pool_);
            copy_chunk(guard.wait_for_buffer(), offset, std::min(chunk_bytes, size_bytes - offset));
        }
    };
    if (size_bytes <= chunk_bytes) return copy_remaining_chunks();

    // When the context is lost, every task fails with the same error. The copy is one work item, so
    // the later exceptions are discarded, where a `TaskGroup` would report them.
    FirstException first_exception;
    TaskGroup<void> copy_tasks;
    for (std::size_t i = 0; i < gpu_tuning::max_copy_task_count && i * chunk_bytes < size_bytes;
         ++i) {
        copy_tasks.exec([&] {
            try {
                const DeviceGuard device_guard(backend_, device_);
                copy_remaining_chunks();
            } catch (...) {
                static_cast<void>(first_exception.record(std::current_exception()));
            }
        });
    }
    copy_tasks.join();
    first_exception.rethrow_if_set();
}

}  // namespace PTL::detail
