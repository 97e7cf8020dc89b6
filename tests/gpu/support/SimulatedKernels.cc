#include "tests/gpu/support/Kernels.hh"
#include "tests/gpu/support/SimulatedBackend.hh"
#include "tests/harness/Harness.hh"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <span>

namespace test::kernels {
namespace {

using PTL::detail::Backend;

// The `Call` types of `simulation::fused_kernel_descriptor`. Each has the default item name of the
// function that CudaKernels.cu uses for it.

struct AddCall {
    static constexpr const char* name = "for_each";
    int* data;
    int value;

    void operator()(std::size_t count) const {
        for (int& element : std::span(data, count)) element += value;
    }
};

struct SumSquaresCall {
    static constexpr const char* name = "transform_reduce";
    const int* data;

    std::int64_t operator()(std::size_t count) const {
        return std::inner_product(data, data + count, data, std::int64_t{0});
    }
};

struct SpinCall {
    static constexpr const char* name = "for_each";
    const int* flag;

    void operator()(std::size_t /*count*/) const {
        // `std::atomic_ref<const int>` needs C++26.
        const std::atomic_ref atomic_flag(*const_cast<int*>(flag));
        EXPECT_TRUE(wait_until([&] { return atomic_flag.load() != 0; }));
    }
};

template <class T, class Call>
PTL::Future<T> submit_fused(std::size_t count, Call call, const Futures& dependencies) {
    return PTL::detail::submit_fused_call<T>(Call::name, simulation::fused_kernel_descriptor<Call>,
                                             count, call,
                                             PTL::detail::list_dependencies(dependencies));
}

}  // namespace

bool is_real_device() {
    return false;
}

void load_kernels() {}

void launch_fill(Stream stream, int* data, std::size_t count, int value) {
    simulation::launch_work(stream, [=] { std::fill_n(data, count, value); });
}

void launch_add(Stream stream, int* data, std::size_t count, int value) {
    simulation::launch_work(stream, [=] { AddCall{.data = data, .value = value}(count); });
}

void spin_until_flag(Stream stream, const int* flag) {
    simulation::launch_work(stream, [flag] { SpinCall{flag}(1); });
}

void launch_invalid_config(Stream /*stream*/) {
    simulation::inject_launch_error();
}

void launch_illegal_access(Stream stream) {
    simulation::launch_work(stream,
                            [] { simulation::inject_sticky_error("an illegal memory access"); });
}

PTL::Future<void> add_to_each(int* data, std::size_t count, int value,
                              const Futures& dependencies) {
    return submit_fused<void>(count, AddCall{.data = data, .value = value}, dependencies);
}

PTL::Future<std::int64_t> sum_squares(const int* data, std::size_t count,
                                      const Futures& dependencies) {
    return submit_fused<std::int64_t>(count, SumSquaresCall{data}, dependencies);
}

PTL::Future<void> spin_until_flag_fused(const int* flag) {
    return submit_fused<void>(1, SpinCall{flag}, {});
}

std::size_t get_allocated_bytes() {
    return simulation::get_allocated_bytes();
}

Stream create_stream() {
    return Backend::get_instance().create_stream();
}

cudaEvent_t create_event() {
    return Backend::get_instance().create_event();
}

void record_event(cudaEvent_t event, Stream stream) {
    Backend::get_instance().record_event(event, stream);
}

void copy_on_default_stream(void* destination, const void* source, std::size_t size_bytes) {
    const auto* const bytes = static_cast<const char*>(source);
    simulation::launch_work(nullptr,
                            [destination, staged = std::vector<char>(bytes, bytes + size_bytes)] {
                                std::memcpy(destination, staged.data(), staged.size());
                            });
}

}  // namespace test::kernels
