#include "PTL/Failure.hh"
#include "PTL/gpu.h"
#include "PTL/gpu/Sum.hh"
#include "gpu/backend/BackendAccessGuard.hh"
#include "gpu/runtime/GpuRuntime.hh"
#include "profile/Nvtx.hh"
#include "profile/Profile.hh"

#include <array>
#include <cstdio>
#include <format>

namespace {

namespace gpu = PTL::gpu;
using PTL::detail::BackendAccessGuard;
using PTL::detail::GpuRuntime;

/// A fixed array needs no allocation, and stays usable while the thread's destructors run.
thread_local std::array<char, 1024> last_error_message;

/// Truncates a `message` that does not fit.
void set_last_error(const char* message) noexcept {
    static_cast<void>(
        std::snprintf(last_error_message.data(), last_error_message.size(), "%s", message));
}

/// Returns `fn()`. If that throws, stores the message for `ptl_last_error` and returns
/// `error_result`.
template <class Fn>
int catch_exceptions(int error_result, Fn fn) noexcept {
    try {
        return fn();
    } catch (const std::exception& error) {
        set_last_error(error.what());
    } catch (...) {
        set_last_error("PTL: an exception was thrown that does not derive from std::exception");
    }
    return error_result;
}

/// Unlike `gpu::device_count`, this throws the reason if there is no device.
int get_device_count_or_throw() {
    return BackendAccessGuard().get_backend().get_device_count();
}

/// Returns `attribute` of the calling thread's device, or 0 on failure.
template <class Attribute>
int get_current_device_attribute(Attribute gpu::DeviceInfo::* attribute) noexcept {
    return catch_exceptions(0, [attribute] {
        const GpuRuntime::Access runtime;
        PTL::detail::DeviceSelector& selector = runtime->get_device_selector();
        return static_cast<int>(selector.get_device_info(selector.get_or_bind_device()).*attribute);
    });
}

template <class T, class Total>
int compute_sum(const T* data, std::size_t count, Total* total) noexcept {
    return catch_exceptions(PTL_FAILURE, [=] {
        if (!total) throw gpu::Error("PTL: sum was given a null pointer for the parameter total");
        *total = gpu::sum(data, count).get();
        return PTL_SUCCESS;
    });
}

}  // namespace

void cuda_device_query() {
    const int status = catch_exceptions(PTL_FAILURE, [] {
        const int device_count = get_device_count_or_throw();
        for (int device = 0; device < device_count; ++device)
            static_cast<void>(std::fputs(gpu::describe(gpu::device_info(device)).c_str(), stdout));
        return PTL_SUCCESS;
    });
    if (status != PTL_SUCCESS) static_cast<void>(std::puts(ptl_last_error()));
}

int cuda_device_count() {
    return catch_exceptions(0, get_device_count_or_throw);
}

int cuda_set_device(int index) {
    return catch_exceptions(-1, [index] {
        // A negative index is passed on unchanged, so that `set_device` rejects it.
        const int device = index < 0 ? index : index % get_device_count_or_throw();
        gpu::set_device(device);
        return device;
    });
}

int cuda_multi_processor_count() {
    return get_current_device_attribute(&gpu::DeviceInfo::multiprocessor_count);
}

int cuda_max_threads_per_block() {
    return get_current_device_attribute(&gpu::DeviceInfo::max_threads_per_block);
}

int cuda_warp_size() {
    return get_current_device_attribute(&gpu::DeviceInfo::warp_size);
}

int cuda_shared_memory_per_block() {
    return get_current_device_attribute(&gpu::DeviceInfo::shared_memory_per_block);
}

int ptl_sum_float(const float* data, size_t count, double* total) {
    return compute_sum(data, count, total);
}

int ptl_sum_double(const double* data, size_t count, double* total) {
    return compute_sum(data, count, total);
}

int ptl_sum_int32(const int32_t* data, size_t count, int64_t* total) {
    return compute_sum(data, count, total);
}

int ptl_sum_int64(const int64_t* data, size_t count, int64_t* total) {
    return compute_sum(data, count, total);
}

const char* ptl_last_error() {
    return last_error_message.data();
}

void init_nvtx() {
    PTL::detail::nvtx::attach_profiler();
}

void ptl_push_range(const void* attributes) {
    PTL::detail::push_range(attributes);
}

void ptl_pop_range() {
    PTL::detail::pop_range();
}

int ptl_check_cuda_status(int status, const char* file, int line) {
    if (status == 0) return 0;
    return catch_exceptions(status, [=] {
        try {
            BackendAccessGuard().get_backend().check_status(status);
        } catch (const gpu::Error& error) {
            const std::string origin =
                std::format("a CUDA call before {}:{}", file ? file : "(unknown file)", line);
            PTL::detail::report_failure(origin, std::current_exception());
            throw gpu::Error(std::format("PTL: {} failed: {}", origin, error.what()));
        }
        return status;
    });
}
