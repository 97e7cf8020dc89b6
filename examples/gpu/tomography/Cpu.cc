#include "Cpu.hh"

#include "Sirt.hh"

namespace {

/// The `Processor` for the CPU: `run_step` returns when the step is complete.
struct Cpu {
    template <class Step>
    static void run_step(const Step& step) {
        const PTL::ProfileRange range(Step::name);
        PTL::parallel_for(0, step.get_index_count(), step);
    }
};

}  // namespace

Volume reconstruct_on_cpu(PTL::ThreadPool& pool, const Scan& scan, int iteration_count,
                          Progress& progress) {
    Volume images(scan.shape.get_pixel_count(scan.shape.slice_count));
    std::vector<float> residuals(scan.measured.size());
    const Stack stack{.shape = scan.shape,
                      .directions = scan.directions.data(),
                      .measured = scan.measured.data(),
                      .residuals = residuals.data(),
                      .images = images.data()};
    run_sirt<Cpu>(pool, stack, iteration_count, [&] { progress.advance(); });
    return images;
}
