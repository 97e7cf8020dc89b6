#include "gpu/device/DeviceSelector.hh"

#include "PTL/GetEnv.hh"

#include <algorithm>
#include <format>
#include <utility>

namespace PTL::detail {
namespace {

/// The device that the calling thread passed to `set_thread_device`.
thread_local std::optional<int> thread_requested_device;

/// Reads `CUDA_DEVICE` or, if that is unset, the local rank. Throws `gpu::Error` for a malformed
/// value.
SelectionHints read_hints_from_environment() {
    try {
        const std::string variable = "CUDA_DEVICE";
        const std::string value = read_env(variable);
        if (value.empty()) return {.local_rank = local_rank()};
        int ordinal = 0;
        if (try_parse_value(value, ordinal))
            return {.ordinal = ordinal, .ordinal_source = variable};
        throw_invalid_env(variable, value, "the zero-based ordinal of a visible device");
    } catch (const std::invalid_argument& error) {
        throw gpu::Error(error.what());
    }
}

/// Calls `fn`. If it throws `gpu::Error`, returns `message_prefix` followed by the error's message.
template <class Fn>
std::expected<void, std::string> catch_gpu_error(const char* message_prefix, Fn fn) {
    try {
        fn();
        return {};
    } catch (const gpu::Error& error) {
        return std::unexpected(std::string(message_prefix) + error.what());
    }
}

}  // namespace

void DeviceSelector::check_ordinal(int device) const {
    const int device_count = backend_.get_device_count();
    if (device >= 0 && device < device_count) return;
    throw gpu::Error("PTL: " +
                     format_invalid_ordinal(device, static_cast<std::size_t>(device_count)));
}

const gpu::DeviceInfo& DeviceSelector::get_device_info(int device) {
    check_ordinal(device);
    return get_all_device_info()[static_cast<std::size_t>(device)];
}

void DeviceSelector::bind_thread(int device) {
    check_ordinal(device);
    if (backend_.find_current_device() == device) return;
    const LockGuard lock(selection_mutex_);
    bind_thread_locked(device);
}

void DeviceSelector::set_thread_device(int device) {
    bind_thread(device);
    thread_requested_device = device;
}

void DeviceSelector::unbind_thread() noexcept {
    thread_requested_device.reset();
    backend_.set_current_context(nullptr);
}

gpu::DeviceRanking DeviceSelector::compute_ranking(const gpu::Requirements& requirements) {
    const LockGuard lock(selection_mutex_);
    return rank_devices(get_all_device_info(), requirements, get_hints(requirements));
}

int DeviceSelector::select_device(const gpu::Requirements& requirements) {
    const LockGuard lock(selection_mutex_);
    const int device = reserve_first_suitable_device(requirements);
    // A thread's own `set_thread_device` does not replace an earlier selection of the process.
    if (requirements.device || !is_default_explicit_) default_device_ = device;
    is_default_explicit_ = true;
    return device;
}

void DeviceSelector::forget_selection() noexcept {
    const LockGuard lock(selection_mutex_);
    default_device_.reset();
    is_default_explicit_ = false;
}

std::span<const gpu::DeviceInfo> DeviceSelector::get_all_device_info() {
    const LockGuard lock(device_info_mutex_);
    // If a query throws, the next call resumes at the same device.
    for (int device = static_cast<int>(device_info_.size()); device < backend_.get_device_count();
         ++device)
        device_info_.push_back(backend_.query_device_info(device));
    return device_info_;
}

int DeviceSelector::bind_to_default_device() {
    const LockGuard lock(selection_mutex_);
    // The application's allocations are on a device that has a context, so prefer such a device.
    if (!default_device_) default_device_ = find_device_with_context();
    if (default_device_) {
        bind_thread_locked(*default_device_);
    } else {
        gpu::Requirements requirements;
        // The application may launch only its own kernels.
        requirements.runs_library_kernels = false;
        default_device_ = reserve_first_suitable_device(requirements);
    }
    return *default_device_;
}

void DeviceSelector::bind_thread_locked(int device) {
    try {
        backend_.set_device(device);
    } catch (const gpu::Error& error) {
        throw gpu::Error(std::format("PTL: cannot use device {}: {}", device, error.what()));
    }
}

SelectionHints DeviceSelector::get_hints(const gpu::Requirements& requirements) {
    if (requirements.device)
        return {.ordinal = requirements.device, .ordinal_source = "Requirements::device"};
    // The application may have rebound the thread with `cudaSetDevice` since its request.
    if (thread_requested_device && thread_requested_device == backend_.find_current_device())
        return {.ordinal = thread_requested_device, .ordinal_source = "set_device"};
    if (is_default_explicit_)
        return {.ordinal = default_device_,
                .ordinal_source = "the earlier selection (forget_selection clears it)"};
    return read_hints_from_environment();
}

std::optional<int> DeviceSelector::find_device_with_context() {
    std::vector<int> devices;
    for (int device = 0; device < backend_.get_device_count(); ++device) {
        if (backend_.has_context(device)) devices.push_back(device);
    }
    if (devices.empty()) return std::nullopt;
    if (devices.size() == 1) return devices.front();
    const std::vector<int> candidates =
        rank_devices(get_all_device_info(), {}, read_hints_from_environment()).candidates;
    const auto best = std::ranges::find_first_of(candidates, devices);
    return best == candidates.end() ? devices.front() : *best;
}

int DeviceSelector::reserve_first_suitable_device(const gpu::Requirements& requirements) {
    const SelectionHints hints = get_hints(requirements);
    gpu::DeviceRanking ranking = rank_devices(get_all_device_info(), requirements, hints);
    for (const int device : ranking.candidates) {
        const CheckResult result = try_reserve_device(device, requirements);
        if (result) return device;
        ranking.refusals.push_back(format_device_name(get_device_info(device)) + ' ' +
                                   result.error());
    }
    std::string message = hints.ordinal ? ranking.reason + ", but " : "no suitable device: ";
    for (const char* separator = ""; const std::string& refusal : ranking.refusals)
        message += std::exchange(separator, "; ") + refusal;
    throw gpu::Error("PTL: " + message);
}

DeviceSelector::CheckResult DeviceSelector::try_reserve_device(
    int device, const gpu::Requirements& requirements) {
    void* const previous_context = backend_.get_current_context();
    const bool had_context = backend_.has_context(device);
    CheckResult result =
        catch_gpu_error("is busy or unavailable: ", [&] { backend_.set_device(device); });
    if (result) {
        result = check_context_requirements(requirements);
        if (result) return result;
        // An unused context occupies memory, and in exclusive mode it locks out other processes.
        if (!had_context) backend_.reset_device();
    }
    backend_.set_current_context(previous_context);
    return result;
}

DeviceSelector::CheckResult DeviceSelector::check_context_requirements(
    const gpu::Requirements& requirements) {
    const auto check_image = [this](const char* message_prefix, const gpu::KernelImage& image) {
        return catch_gpu_error(message_prefix,
                               [&] { backend_.check_status(image.load(image.kernel)); });
    };
    CheckResult result;
    if (requirements.runs_library_kernels) {
        result = check_image(
            "cannot run PTL's kernels; add its architecture to CMAKE_CUDA_ARCHITECTURES: ",
            backend_.get_library_kernel_image());
    }
    if (result && requirements.kernel.load)
        result = check_image("cannot run the required kernel: ", requirements.kernel);
    if (!result || requirements.free_memory == 0) return result;

    std::size_t free_bytes = 0;
    result = catch_gpu_error("cannot report its free memory: ",
                             [&] { free_bytes = backend_.get_free_memory_bytes(); });
    if (!result || free_bytes >= requirements.free_memory) return result;
    return std::unexpected(
        format_memory_shortfall("free memory", free_bytes, requirements.free_memory));
}

}  // namespace PTL::detail
