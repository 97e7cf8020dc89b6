// Integrates one orbit of a planet with the leapfrog method. One time step is a graph, which is
// built once and run repeatedly. The updates of the two coordinates can run concurrently.

#include <PTL/PTL.hh>

#include <cmath>
#include <iostream>
#include <numbers>

namespace {

struct Axis {
    double position;
    double velocity;
};

}  // namespace

int main() {
    constexpr int step_count = 1000;
    const double time_step = 2 * std::numbers::pi / step_count;
    Axis x{.position = 1, .velocity = 0};
    Axis y{.position = 0, .velocity = 1};
    double attraction = 0;  // The acceleration per unit of distance from the star.

    const auto drift = [&](Axis& axis) { axis.position += axis.velocity * time_step / 2; };
    const auto kick = [&](Axis& axis) { axis.velocity -= attraction * axis.position * time_step; };

    PTL::Graph graph;
    const auto gravity = graph.add(
        "gravity", [&] { attraction = std::pow(std::hypot(x.position, y.position), -3); });
    for (Axis* const axis : {&x, &y}) {
        const auto first_drift = graph.add("first drift", [&, axis] { drift(*axis); });
        const auto kick_node = graph.add("kick", [&, axis] { kick(*axis); });
        const auto second_drift = graph.add("second drift", [&, axis] { drift(*axis); });
        // `a.precede(b)` and `b.succeed(a)` both make `b` depend on `a`.
        gravity.succeed(first_drift).precede(kick_node);
        kick_node.precede(second_drift);
    }
    std::cout << graph.to_graphviz();

    PTL::ThreadPool pool;
    // `run` returns a future, so `get` waits for the step and rethrows any exception.
    for (int i = 0; i < step_count; ++i) graph.run(pool).get();

    const double position_error = std::hypot(x.position - 1, y.position);
    std::cout << "after one orbit, the planet is " << position_error
              << " radii from its starting point\n";
    return std::abs(attraction - 1) < 1e-3 && position_error < 1e-3 ? 0 : 1;
}
