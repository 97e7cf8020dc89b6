#include "Options.hh"

#include <PTL/ThreadPool.hh>

#include <CLI/CLI.hpp>

#include <charconv>
#include <format>

namespace {

/// Returns a validator for a decimal integer from `min` to `max`. `CLI::Range` is unsuitable: it
/// parses 010 as octal, and reports text that is not a number as out of range.
CLI::Validator make_integer_validator(int min, int max) {
    const auto normalize = [=](std::string& text) -> std::string {
        int number = 0;
        const char* const end = text.data() + text.size();
        const auto [parsed_end, error] = std::from_chars(text.data(), end, number);
        if (error != std::errc() || parsed_end != end || number < min || number > max) {
            return std::format("\"{}\" is not an integer from {} to {}", text, min, max);
        }
        text = std::to_string(number);
        return "";
    };
    return {normalize, std::format("{}..{}", min, max)};
}

}  // namespace

std::optional<Options> parse_options(int argc, char** argv) {
    Options options;
    CLI::App app("Reconstructs a Shepp-Logan phantom from its projections by SIRT.");
    const auto add_count_option = [&](const char* names, int& count, int min, int max,
                                      const char* description) {
        app.add_option(names, count, description)
            ->transform(make_integer_validator(min, max))
            ->capture_default_str();
    };
    add_count_option("-n,--size", options.shape.size, 8, 4096, "Pixels along the side of a slice");
    add_count_option("-s,--slices", options.shape.slice_count, 1, 4096,
                     "Slices through the phantom");
    add_count_option("-a,--angles", options.shape.angle_count, 1, 4096,
                     "Projections over 180 degrees");
    add_count_option("-i,--iterations", options.iteration_count, 1, 10'000,
                     "Iterations for each slice");
    app.add_option("-j,--threads", options.thread_count,
                   "Worker threads; by default PTL_NUM_THREADS, or one for each CPU")
        ->transform(make_integer_validator(1, static_cast<int>(PTL::ThreadPool::max_size)));
    app.add_option("-o,--output", options.output_path,
                   "A PNG of the phantom above its reconstruction")
        ->capture_default_str();
    CLI::Option* const cpu =
        app.add_flag("--cpu", options.forces_cpu, "Use the CPU even if there is a GPU");
    app.add_flag("--gpu", options.requires_gpu, "Fail if there is no GPU")->excludes(cpu);
    app.add_flag("--compare", options.runs_comparison,
                 "Also time the same GPU steps on blocking threads with a stream each")
        ->excludes(cpu);

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw UsageError(error.what());
    }
    return options;
}
