// Computes pi by Machin's formula, 16 atan(1/5) - 4 atan(1/239), with a task for each series.
// It then shows how an exception propagates through a chain of futures.

#include <PTL/PTL.hh>

#include <cmath>
#include <format>
#include <iostream>
#include <numbers>
#include <stdexcept>

namespace {

double compute_arctangent(double x) {
    if (std::abs(x) >= 1) throw std::domain_error("the series needs an argument between -1 and 1");
    double total = 0;
    double power = x;
    for (int n = 1; std::abs(power) > 1e-18; n += 2) {
        total += power / n;
        power *= -x * x;
    }
    return total;
}

/// Returns a future of 16 atan(`first`) - 4 atan(`second`), without blocking.
PTL::Future<double> start_machin(PTL::ThreadPool& pool, double first, double second) {
    PTL::Future<double> first_term = PTL::async(pool, compute_arctangent, first);
    PTL::Future<double> second_term = PTL::async(pool, compute_arctangent, second);
    // The continuation runs when both inputs are ready, and receives their values.
    return PTL::when_all(std::move(first_term), std::move(second_term))
        .then(pool, [](double a, double b) { return (16 * a) - (4 * b); });
}

}  // namespace

int main() {
    PTL::ThreadPool pool;
    const double pi = start_machin(pool, 1.0 / 5, 1.0 / 239).get();
    std::cout << std::format("pi is {:.15}\n", pi);

    bool has_thrown = false;
    try {
        start_machin(pool, 5, 1.0 / 239).get();
    } catch (const std::domain_error& error) {
        // The task's exception skips the continuation, and `get` rethrows it.
        std::cout << "atan(5) is rejected: " << error.what() << '\n';
        has_thrown = true;
    }
    return has_thrown && std::abs(pi - std::numbers::pi) < 1e-14 ? 0 : 1;
}
