#include "Gpu.hh"

#include <stdexcept>

namespace {

[[noreturn]] void throw_no_gpu() {
    throw std::runtime_error("no GPU: this program was built without the CUDA Toolkit");
}

}  // namespace

bool has_gpu() {
    return false;
}

std::string select_gpu() {
    throw_no_gpu();
}

Volume reconstruct_on_gpu(PTL::ThreadPool& /*pool*/, const Scan& /*scan*/, int /*iteration_count*/,
                          Progress& /*progress*/) {
    throw_no_gpu();
}

void compare_on_gpu(PTL::ThreadPool& /*pool*/, const Scan& /*scan*/, int /*iteration_count*/) {
    throw_no_gpu();
}
