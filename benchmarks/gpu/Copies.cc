// Copies between the host and the device. An item is a byte.

#include "benchmarks/gpu/Support.hh"
#include "benchmarks/harness/Benchmark.hh"

#include <PTL/gpu.hh>

#include <format>
#include <memory>
#include <numeric>
#include <vector>

namespace bench {
namespace {

namespace gpu = PTL::gpu;

using Word = std::uint64_t;
using CopyFunction = void (*)(Word* destination, const Word* source, std::size_t count);

void copy_with_ptl(Word* destination, const Word* source, std::size_t count) {
    gpu::copy(destination, source, count).get();
}

void copy_with_cuda(Word* destination, const Word* source, std::size_t count) {
    check_cuda(cudaMemcpy(destination, source, count * sizeof(Word), cudaMemcpyDefault));
    // An upload from pageable memory can return before its last chunk has reached the device.
    synchronize_stream(nullptr);
}

/// A host array and a device array. The source holds 1, 2, 3... and the destination starts zeroed.
template <class HostArray>
class Transfer {
public:
    Transfer(std::size_t count, bool is_upload)
        : host_(count), device_(count), is_upload_(is_upload) {
        std::iota(host_.begin(), host_.end(), 1);
        if (is_upload) {
            check_cuda(cudaMemset(device_.data(), 0, count * sizeof(Word)));
        } else {
            copy_with_cuda(device_.data(), host_.data(), count);
            std::fill(host_.begin(), host_.end(), 0);
        }
    }

    /// Copies the source to the destination, and returns false if the result is wrong. Only the
    /// first copy, which is not timed, is verified.
    bool run_copy(CopyFunction copy) {
        const std::size_t count = host_.size();
        Word* const destination = is_upload_ ? device_.data() : host_.data();
        copy(destination, is_upload_ ? host_.data() : device_.data(), count);
        if (std::exchange(is_verified_, true)) return true;
        return gpu::sum(destination, count).get() == count * (count + 1) / 2;
    }

private:
    HostArray host_;
    gpu::Buffer<Word> device_;
    bool is_upload_;
    bool is_verified_ = false;
};

template <class HostArray>
void add_copy_row(const char* memory_type, std::size_t bytes, bool is_upload) {
    const Row row{.table = "gpu-copies",
                  .name = std::format("{} of {} {} {} memory", is_upload ? "Upload" : "Download",
                                      format_bytes(bytes), is_upload ? "from" : "to", memory_type),
                  .unit = gigabytes_per_second,
                  .item_count = bytes};
    const auto add_library = [&](const char* library, CopyFunction copy) {
        add_gpu_benchmark(row, library, [=] {
            auto transfer = std::make_shared<Transfer<HostArray>>(bytes / sizeof(Word), is_upload);
            return [copy, transfer] { return transfer->run_copy(copy); };
        });
    };
    add_library(ptl_library_name, copy_with_ptl);
    add_library("cudaMemcpy", copy_with_cuda);
}

template <class HostArray>
void add_copy_rows(const char* memory_type) {
    for (const bool is_upload : {true, false}) {
        for (const std::size_t bytes : {64UZ << 10, 8UZ << 20, 1UZ << 30})
            add_copy_row<HostArray>(memory_type, bytes, is_upload);
    }
}

}  // namespace

void add_copies() {
    add_copy_rows<std::vector<Word>>("pageable");
    add_copy_rows<gpu::PinnedBuffer<Word>>("pinned");
}

}  // namespace bench
