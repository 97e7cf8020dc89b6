// Factors a stream of numbers with a pipeline: it reads them serially, factors them in parallel,
// and prints them in input order. At most eight numbers are in flight, however long the stream is.

#include <PTL/PTL.hh>

#include <cstdint>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>

namespace {

/// The pipeline's source. `std::nullopt` signals the end of the input.
std::optional<std::uint64_t> read_number(std::istream& input) {
    std::uint64_t number = 0;
    if (input >> number) return number;
    return std::nullopt;
}

std::string format_factors(std::uint64_t number) {
    std::string line = std::to_string(number) + " = ";
    for (std::uint64_t divisor = 2; divisor <= number / divisor; ++divisor) {
        for (; number % divisor == 0 && number != divisor; number /= divisor) {
            line += std::to_string(divisor) + " * ";
        }
    }
    return line + std::to_string(number) + '\n';
}

}  // namespace

int main() {
    // The first number takes by far the longest, but a serial stage receives items in input order.
    std::istringstream input("999999999989\n360\n4294967297\n1001\n");
    std::ostringstream output;

    constexpr std::size_t max_in_flight_count = 8;
    PTL::ThreadPool pool;
    PTL::parallel_pipeline(
        pool, max_in_flight_count, [&] { return read_number(input); },
        PTL::parallel_stage(format_factors),
        PTL::serial_stage([&](const std::string& line) { output << line; }));

    std::cout << output.str();
    const std::string expected =
        "999999999989 = 999999999989\n"
        "360 = 2 * 2 * 2 * 3 * 3 * 5\n"
        "4294967297 = 641 * 6700417\n"
        "1001 = 7 * 11 * 13\n";
    return output.str() == expected ? 0 : 1;
}
