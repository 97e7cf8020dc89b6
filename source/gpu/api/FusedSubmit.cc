#include "gpu/api/FusedSubmit.hh"

#include "PTL/gpu/Device.hh"

#include <cstdint>
#include <format>
#include <string_view>
#include <utility>

namespace PTL::detail {

void submit_fused_entry(FutureState& state, std::string_view name,
                        const FusedKernelDescriptor& kernel, const void* entry,
                        FutureStateVector dependencies) {
    const FusedItemRequest request{.state = state,
                                   .name = name,
                                   .kernel = kernel,
                                   .entry = entry,
                                   .device = gpu::this_device(),
                                   .input_attributes = {},
                                   .dependencies = std::move(dependencies)};
    if (request.get_index_count() > PTRDIFF_MAX) {
        throw gpu::Error(
            std::format("PTL: {} of {} indices exceeds PTRDIFF_MAX; was the count negative?", name,
                        request.get_index_count()));
    }
    submit_fused_item(ThreadBatchCache::get_for_current_thread(), request);
}

}  // namespace PTL::detail
