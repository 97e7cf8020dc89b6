#include "Phantom.hh"

#include <PTL/ParallelFor.hh>

#include <cmath>
#include <numbers>

namespace {

using std::numbers::pi;

/// One component of the phantom. Coordinates range from -1 to 1, and y points up. Densities add
/// where ellipsoids overlap.
struct Ellipsoid {
    double x, y;
    double half_width, half_height, half_depth;
    double rotation_degrees;
    double density;
};

// NOLINTBEGIN(modernize-use-designated-initializers): a table is easier to read without them.
// clang-format off
constexpr Ellipsoid head_phantom[] = {
    { 0,     0,      0.69,   0.92,  0.81,   0,  1  },
    { 0,    -0.0184, 0.6624, 0.874, 0.78,   0, -0.8},
    { 0.22,  0,      0.11,   0.31,  0.22, -18, -0.2},
    {-0.22,  0,      0.16,   0.41,  0.28,  18, -0.2},
    { 0,     0.35,   0.21,   0.25,  0.41,   0,  0.1},
    { 0,     0.1,    0.046,  0.046, 0.1,    0,  0.1},
    { 0,    -0.1,    0.046,  0.046, 0.1,    0,  0.1},
    {-0.08, -0.605,  0.046,  0.023, 0.1,    0,  0.1},
    { 0,    -0.605,  0.023,  0.023, 0.1,    0,  0.1},
    { 0.06, -0.605,  0.023,  0.046, 0.1,    0,  0.1}};
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)

/// Returns the signed area of the unit disc between a diameter and a parallel line at `distance`.
double compute_strip_area(double distance) {
    if (std::abs(distance) >= 1) return std::copysign(pi / 2, distance);
    return std::asin(distance) + (distance * std::sqrt(1 - (distance * distance)));
}

/// The cross-section of an ellipsoid, in pixels from the center of the image. y points down.
struct Ellipse {
    double x, y;
    double half_width, half_height;
    double cos, sin;  ///< The direction of the width axis.
    double density;

    double get_density(double point_x, double point_y) const {
        const double u = (((point_x - x) * cos) + ((point_y - y) * sin)) / half_width;
        const double v = (((point_y - y) * cos) - ((point_x - x) * sin)) / half_height;
        return (u * u) + (v * v) <= 1 ? density : 0;
    }

    /// Returns the mass inside the ray, one pixel wide, that meets `detector` at `offset`.
    double compute_ray_mass(Direction detector, double offset) const {
        const double u = half_width * ((detector.x * cos) + (detector.y * sin));
        const double v = half_height * ((detector.y * cos) - (detector.x * sin));
        const double projected_radius = std::sqrt((u * u) + (v * v));
        const double distance = offset - (x * detector.x) - (y * detector.y);
        return density * half_width * half_height *
               (compute_strip_area((distance + 0.5) / projected_radius) -
                compute_strip_area((distance - 0.5) / projected_radius));
    }
};

std::vector<Ellipse> compute_ellipses(const Shape& shape, int slice) {
    const double z = 0.4 * slice / shape.slice_count;
    const double radius = shape.size / 2.0;
    std::vector<Ellipse> ellipses;
    for (const Ellipsoid& ellipsoid : head_phantom) {
        const double latitude = z / ellipsoid.half_depth;
        if (std::abs(latitude) >= 1) continue;
        const double scale = radius * std::sqrt(1 - (latitude * latitude));
        const double tilt = -ellipsoid.rotation_degrees * pi / 180;
        ellipses.push_back({.x = radius * ellipsoid.x,
                            .y = -radius * ellipsoid.y,
                            .half_width = scale * ellipsoid.half_width,
                            .half_height = scale * ellipsoid.half_height,
                            .cos = std::cos(tilt),
                            .sin = std::sin(tilt),
                            .density = ellipsoid.density});
    }
    return ellipses;
}

double get_center_offset(const Shape& shape, int index) {
    return index - ((shape.size - 1) / 2.0);
}

/// Returns the mean density of nine points in the pixel at (`x`, `y`), which antialiases edges.
float compute_mean_density(const std::vector<Ellipse>& ellipses, double x, double y) {
    constexpr double offsets[] = {-1.0 / 3, 0, 1.0 / 3};
    double total = 0;
    for (const Ellipse& ellipse : ellipses) {
        for (const double dy : offsets) {
            for (const double dx : offsets) total += ellipse.get_density(x + dx, y + dy);
        }
    }
    return static_cast<float>(total / 9);
}

}  // namespace

Volume draw_phantom(PTL::ThreadPool& pool, const Shape& shape) {
    Volume volume(shape.get_pixel_count(shape.slice_count));
    PTL::parallel_for(pool, 0, shape.slice_count, [&](int slice) {
        const std::vector<Ellipse> ellipses = compute_ellipses(shape, slice);
        float* pixel = volume.data() + shape.get_pixel_count(slice);
        for (int row = 0; row < shape.size; ++row) {
            for (int column = 0; column < shape.size; ++column) {
                *pixel++ = compute_mean_density(ellipses, get_center_offset(shape, column),
                                                get_center_offset(shape, row));
            }
        }
    });
    return volume;
}

Scan scan_phantom(PTL::ThreadPool& pool, const Shape& shape) {
    Scan scan{.shape = shape,
              .directions = {},
              .measured = std::vector<float>(shape.get_ray_count(shape.slice_count))};
    for (int angle = 0; angle < shape.angle_count; ++angle) {
        const double radians = pi * angle / shape.angle_count;
        scan.directions.push_back({.x = static_cast<float>(std::cos(radians)),
                                   .y = static_cast<float>(std::sin(radians))});
    }
    PTL::parallel_for(pool, 0, shape.slice_count, [&](int slice) {
        const std::vector<Ellipse> ellipses = compute_ellipses(shape, slice);
        float* measured = scan.measured.data() + shape.get_ray_count(slice);
        for (const Direction direction : scan.directions) {
            for (int ray = 0; ray < shape.size; ++ray) {
                double total = 0;
                for (const Ellipse& ellipse : ellipses) {
                    total += ellipse.compute_ray_mass(direction, get_center_offset(shape, ray));
                }
                *measured++ = static_cast<float>(total);
            }
        }
    });
    return scan;
}
