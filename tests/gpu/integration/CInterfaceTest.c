// The C interface from a C compiler, with no visible device and no CUDA header.

#undef PTL_USE_NVTX
#include <PTL/gpu.h>

#include <stdio.h>
#include <string.h>

static int failure_count = 0;

static void expect_true(bool condition, const char* condition_text) {
    if (condition) return;
    printf("FAILED: %s; the last error is \"%s\"\n", condition_text, ptl_last_error());
    ++failure_count;
}

#define EXPECT(condition) expect_true(condition, #condition)

static void test_queries_without_device() {
    EXPECT(strlen(ptl_last_error()) == 0);
    EXPECT(cuda_device_count() == 0);
    EXPECT(cuda_set_device(0) == -1);
    EXPECT(strstr(ptl_last_error(), "no GPU") != nullptr);
    EXPECT(cuda_multi_processor_count() == 0);
    EXPECT(cuda_max_threads_per_block() == 0);
    EXPECT(cuda_warp_size() == 0);
    EXPECT(cuda_shared_memory_per_block() == 0);
    EXPECT(CUDA_CHECK_LAST_ERROR() == 0);
    cuda_device_query();
}

// This compiles only if the macros discard their arguments.
static void test_range_macros_without_nvtx() {
    init_nvtx();
    NVTX_RANGE_PUSH(&undeclared_attributes);
    NVTX_RANGE_POP(undeclared_stream);
}

static void test_sums_of_host_memory() {
    const float floats[] = {1e8F, 1.5F, -1e8F};
    const int64_t integers[] = {INT64_MAX, -7};
    double total = 0;
    int64_t integer_total = 0;
    EXPECT(ptl_sum_float(floats, 3, &total) == PTL_SUCCESS && total == 1.5);
    EXPECT(ptl_sum_double(&total, 1, &total) == PTL_SUCCESS && total == 1.5);
    EXPECT(ptl_sum_int64(integers, 2, &integer_total) == PTL_SUCCESS &&
           integer_total == INT64_MAX - 7);
    EXPECT(ptl_sum_float(nullptr, 3, &total) == PTL_FAILURE && total == 1.5);
    EXPECT(strstr(ptl_last_error(), "null pointer") != nullptr);
    EXPECT(ptl_sum_float(floats, 3, nullptr) == PTL_FAILURE);
}

int main() {
    test_queries_without_device();
    test_range_macros_without_nvtx();
    test_sums_of_host_memory();
    return failure_count;
}
