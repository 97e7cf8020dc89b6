// Processes an array in blocks. One task group sums the blocks on the GPU, while another group on
// the same pool sums their squares on the CPU.

#include "Values.hh"

#include <PTL/PTL.hh>
#include <PTL/gpu.hh>

#include <CLI/CLI.hpp>

#include <chrono>
#include <cmath>
#include <format>
#include <iostream>
#include <limits>

namespace {

namespace gpu = PTL::gpu;

struct Options {
    std::size_t thread_count = 0;  // 0 selects the default pool size.
    std::size_t task_count = 256;
    std::size_t value_count = 100'000'000;
    std::optional<std::string> input_path;
};

struct Totals {
    double sum = 0;
    double squares = 0;
};

/// Splits `size` elements into `block_count` nearly equal blocks, and calls `visitor(first, count)`
/// for each.
void for_each_block(std::size_t size, std::size_t block_count, auto visitor) {
    for (std::size_t block = 0, first = 0; block < block_count; ++block) {
        const std::size_t count = (size / block_count) + (block < size % block_count ? 1 : 0);
        visitor(first, count);
        first += count;
    }
}

double sum_squares(const float* values, std::size_t count) {
    double total = 0;
    for (std::size_t i = 0; i < count; ++i) total += double{values[i]} * values[i];
    return total;
}

/// `device_values` is a copy of `values` on the device. Without a device it points to `values`, and
/// `gpu::sum` runs on the CPU.
Totals compute_totals(PTL::ThreadPool& pool, const std::vector<float>& values,
                      const float* device_values, std::size_t block_count) {
    PTL::TaskGroup<double> sum(std::plus<>{}, &pool);
    PTL::TaskGroup<double> squares(std::plus<>{}, &pool);
    sum.set_name("start a sum");
    squares.set_name("sum of squares");

    for_each_block(values.size(), block_count, [&](std::size_t first, std::size_t count) {
        // This task returns a future. Its worker continues with other tasks while the GPU computes,
        // and the group folds the future's value when it is ready.
        sum.exec([=] { return gpu::sum(device_values + first, count); });
        squares.exec(sum_squares, values.data() + first, count);
    });
    return {.sum = sum.join(), .squares = squares.join()};
}

/// Returns true if `totals` match those of a serial loop in extended precision.
bool verify_totals(const Totals& totals, const std::vector<float>& values) {
    long double sum = 0;
    long double magnitudes = 0;
    long double squares = 0;
    for (const long double value : values) {
        sum += value;
        magnitudes += std::abs(value);
        squares += value * value;
    }
    // Rounding errors grow like a random walk. The factor 64 is a safety margin.
    const long double tolerance =
        64 * std::numeric_limits<double>::epsilon() * std::sqrt(values.size());
    return std::abs(totals.sum - sum) <= tolerance * magnitudes &&
           std::abs(totals.squares - squares) <= tolerance * squares;
}

/// Starts an output line with `label`, and returns the stream for the rest of the line.
std::ostream& print_label(const char* label) {
    return std::cout << std::format("{:<11}", label);
}

/// Runs `step` inside a profiler range, and prints its time and its throughput over `bytes`.
void run_timed(const char* label, std::size_t bytes, auto step) {
    const PTL::ProfileRange range(label);
    const auto start = std::chrono::steady_clock::now();
    step();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    print_label(label) << std::format("{:.2f} ms, {:.2f} GB/s\n", time.count() * 1e3,
                                      static_cast<double>(bytes) / time.count() / 1e9);
}

/// Prints the selected device, and returns false if the machine has none.
bool print_device() {
    try {
        const gpu::DeviceInfo info = gpu::device_info(gpu::this_device());
        print_label("device") << info.name << ", " << info.multiprocessor_count
                              << " multiprocessors, " << (info.total_memory >> 20) << " MiB\n";
        return true;
    } catch (const gpu::Error& error) {
        // A device exists but is unusable, for example because CUDA_DEVICE names a busy one.
        if (gpu::device_count() != 0) throw;
        print_label("device") << "none, so the sums run on the CPU too (" << error.what() << ")\n";
        return false;
    }
}

/// Returns true if the results are correct.
bool run_example(const Options& options) {
    PTL::ThreadPool pool(options.thread_count != 0 ? options.thread_count
                                                   : PTL::ThreadPool::get_default_size());
    const std::vector<float> values = options.input_path ? read_values(*options.input_path)
                                                         : generate_values(options.value_count);
    const std::size_t bytes = values.size() * sizeof(float);

    const bool has_device = print_device();
    print_label("data") << values.size() << " values, " << options.input_path.value_or("generated")
                        << '\n';
    print_label("tasks") << options.task_count << " sums and " << options.task_count
                         << " sums of squares, on " << pool.size() << " threads\n";

    gpu::Buffer<float> device_buffer;
    if (has_device) {
        device_buffer = gpu::Buffer<float>(values.size());
        run_timed("upload", bytes, [&] {
            PTL::async(pool, [&] {
                return gpu::copy(device_buffer.data(), values.data(), values.size());
            }).get();
        });
    }

    Totals totals;
    const auto compute = [&] {
        totals = compute_totals(pool, values, has_device ? device_buffer.data() : values.data(),
                                options.task_count);
    };
    // Each group reads all of the data. The first run also loads the kernels.
    run_timed("first run", 2 * bytes, compute);
    run_timed("second run", 2 * bytes, compute);

    bool is_correct = false;
    run_timed("reference", bytes, [&] { is_correct = verify_totals(totals, values); });
    print_label("sum") << std::format("{:.15}\n", totals.sum);
    print_label("squares") << std::format("{:.15}\n", totals.squares);
    print_label("check") << (is_correct ? "passed" : "FAILED") << '\n';
    return is_correct;
}

/// Returns a validator for an integer from 1 to `max_count`, with an optional suffix k, M or G.
CLI::Validator make_count_validator(std::size_t max_count) {
    const auto expand = [max_count](std::string& text) -> std::string {
        const std::map<std::string, double> units{{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}};
        char* suffix = nullptr;
        const double number = std::strtod(text.c_str(), &suffix);
        const auto unit = units.find(CLI::detail::to_lower(CLI::detail::trim_copy(suffix)));
        const double count = unit == units.end() ? 0 : std::round(number * unit->second);
        if (count < 1 || count > static_cast<double>(max_count) || count / unit->second != number) {
            return std::format("\"{}\" is not an integer from 1 to {}", text, max_count);
        }
        text = std::to_string(static_cast<std::size_t>(count));
        return "";
    };
    return {expand, ""};
}

}  // namespace

int main(int argc, char** argv) try {
    Options options;
    CLI::App app(
        "Sums float32 values on the GPU while CPU tasks sum their squares, and checks both.");
    app.add_option("-j,--threads", options.thread_count,
                   "Worker threads; by default PTL_NUM_THREADS, or one for each CPU")
        ->transform(make_count_validator(PTL::ThreadPool::max_size));
    app.add_option("-t,--tasks", options.task_count,
                   "Blocks, each with a task in both groups; by default 256")
        ->transform(make_count_validator(1'000'000));
    CLI::Option* const size_option =
        app.add_option("-n,--size", options.value_count, "Values to generate; by default 100M")
            ->transform(make_count_validator(1'000'000'000'000));
    app.add_option("file,-f,--file", options.input_path, "Raw float32 values to use instead")
        ->excludes(size_option);

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        std::cerr << "gpu_tasking: " << error.what() << "; see --help\n";
        return 2;
    }
    return run_example(options) ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << "gpu_tasking: " << error.what() << '\n';
    return 1;
}
