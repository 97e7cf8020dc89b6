// Scans a phantom, reconstructs it on the GPU or the CPU, and reports the error.
// Start reading at Sirt.hh, which has the task structure. Steps.hh has the arithmetic.

#include "Cpu.hh"
#include "Gpu.hh"
#include "Options.hh"
#include "Phantom.hh"
#include "PngWriter.hh"
#include "Report.hh"

#include <PTL/ParallelReduce.hh>

#include <cmath>
#include <new>

namespace {

/// Returns the L2 norm of `images - phantom`, divided by that of `phantom`.
double compute_relative_error(PTL::ThreadPool& pool, const Volume& images, const Volume& phantom) {
    const auto compute_norm = [&](auto get_value) {
        return std::sqrt(PTL::parallel_reduce(pool, 0, phantom.size(), 0.0, [&](std::size_t i) {
            return get_value(i) * get_value(i);
        }));
    };
    return compute_norm([&](std::size_t i) { return images[i] - phantom[i]; }) /
           compute_norm([&](std::size_t i) { return phantom[i]; });
}

void run_tomography(const Options& options) {
    const Shape& shape = options.shape;
    PTL::ThreadPool pool(options.thread_count != 0 ? static_cast<std::size_t>(options.thread_count)
                                                   : PTL::ThreadPool::get_default_size());
    const bool uses_gpu =
        options.requires_gpu || options.runs_comparison || (!options.forces_cpu && has_gpu());
    const std::string device = uses_gpu ? select_gpu() : "CPU";
    PngWriter writer(options.output_path);

    print_label("device") << device << ", with " << pool.size() << " threads\n";
    print_label("scan") << shape.slice_count << " slices of " << shape.size << " x " << shape.size
                        << " pixels, from " << shape.angle_count << " angles\n";
    const Volume phantom = draw_phantom(pool, shape);
    const Scan scan = scan_phantom(pool, shape);

    Volume images;
    const double time = measure_milliseconds([&] {
        Progress progress(std::int64_t{shape.slice_count} * options.iteration_count);
        const auto reconstruct = uses_gpu ? reconstruct_on_gpu : reconstruct_on_cpu;
        images = reconstruct(pool, scan, options.iteration_count, progress);
    });
    print_label("time") << time << " ms for " << options.iteration_count << " iterations\n";
    print_label("error") << 100 * compute_relative_error(pool, images, phantom)
                         << "% of the phantom's norm\n";
    writer.write_slices(shape, phantom, images);
    print_label("picture") << options.output_path << '\n';

    if (options.runs_comparison) compare_on_gpu(pool, scan, options.iteration_count);
}

}  // namespace

int main(int argc, char** argv) try {
    // Unbuffered output stays in order with the progress lines on standard error.
    std::cout << std::unitbuf;
    if (const std::optional<Options> options = parse_options(argc, argv)) run_tomography(*options);
    return 0;
} catch (const UsageError& error) {
    std::cerr << "tomography: " << error.what() << "; see --help\n";
    return 2;
} catch (const std::bad_alloc&) {
    std::cerr << "tomography: not enough memory; lower --size, --slices or --angles\n";
    return 1;
} catch (const std::exception& error) {
    std::cerr << "tomography: " << error.what() << '\n';
    return 1;
}
