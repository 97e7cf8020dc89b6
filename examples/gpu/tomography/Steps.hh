// The arithmetic of SIRT, shared by the CPU and the GPU. An iteration projects a slice's image at
// each angle, and then back-projects the residuals: the measurements minus those projections.
#pragma once

#include <PTL/gpu/HostDevice.hh>

#include <cmath>
#include <cstddef>

/// The largest difference between two implementations' pixels that rounding explains: the compiler
/// may round the same expression differently in two kernels. The highest density is 1.
inline constexpr float pixel_tolerance = 1e-3F;

/// The detector's axis at one angle. The rays are perpendicular to it, one pixel apart.
struct Direction {
    float x;
    float y;
};

/// A view of one slice's arrays, in the memory of the processor that reconstructs it.
struct Slice {
    int size;
    int angle_count;
    const Direction* directions;  ///< One for each angle.
    const float* measured;        ///< A row of `size` rays for each angle.
    float* residuals;             ///< The same layout as `measured`.
    float* image;                 ///< `size` rows of `size` pixels.

    PTL_HOST_DEVICE float get_radius() const { return static_cast<float>(size) / 2; }
    /// Returns the ray or pixel coordinate of the axis of rotation.
    PTL_HOST_DEVICE float get_center() const { return get_radius() - 0.5F; }

    /// Interpolates linearly between `size` values that are `stride` apart and padded with zeros.
    /// `position` must be greater than `-size`.
    PTL_HOST_DEVICE float interpolate(const float* values, std::ptrdiff_t stride,
                                      float position) const {
        // Adding `size` makes the cast round down, which is faster than `floor` on a CPU.
        const int left = static_cast<int>(position + static_cast<float>(size)) - size;
        const int right = left + 1;
        const float low = left >= 0 && left < size ? values[left * stride] : 0;
        const float high = right >= 0 && right < size ? values[right * stride] : 0;
        return low + ((position - static_cast<float>(left)) * (high - low));
    }
};

/// Stores the residual of each ray at `angle`, divided by the length of the ray in the image.
struct ProjectStep {
    static constexpr const char* name = "project";

    Slice slice;
    int angle;

    PTL_HOST_DEVICE std::size_t get_index_count() const {
        return static_cast<std::size_t>(slice.size);
    }

    PTL_HOST_DEVICE void operator()(std::size_t ray) const {
        const float offset = static_cast<float>(ray) - slice.get_center();
        const float chord =
            2 * sqrtf((slice.get_radius() * slice.get_radius()) - (offset * offset));
        const std::size_t index = (static_cast<std::size_t>(angle) * get_index_count()) + ray;
        slice.residuals[index] = (slice.measured[index] - integrate_ray(offset)) / chord;
    }

    /// Returns the line integral of the image along the ray at `offset`. It samples each row, or
    /// each column if the ray is closer to horizontal, so that no pixel is skipped.
    PTL_HOST_DEVICE float integrate_ray(float offset) const {
        const Direction direction = slice.directions[angle];
        const bool is_by_rows = fabsf(direction.x) >= fabsf(direction.y);
        const float major = is_by_rows ? direction.x : direction.y;
        const float slope = -(is_by_rows ? direction.y : direction.x) / major;
        const float start = slice.get_center() + (offset / major) - (slope * slice.get_center());
        const std::ptrdiff_t line_stride = is_by_rows ? slice.size : 1;
        const std::ptrdiff_t pixel_stride = is_by_rows ? 1 : slice.size;

        float total = 0;
        for (int line = 0; line < slice.size; ++line) {
            const float position = start + (slope * static_cast<float>(line));
            total += slice.interpolate(slice.image + (line * line_stride), pixel_stride, position);
        }
        return total / fabsf(major);
    }
};

/// Corrects each pixel by the mean residual of the rays through it.
struct CorrectStep {
    static constexpr const char* name = "correct";
    /// Values above 1 converge faster. Values of 2 or more do not converge.
    static constexpr float relaxation = 1.5F;

    Slice slice;

    PTL_HOST_DEVICE std::size_t get_index_count() const {
        return static_cast<std::size_t>(slice.size) * static_cast<std::size_t>(slice.size);
    }

    PTL_HOST_DEVICE void operator()(std::size_t pixel) const {
        const int row = static_cast<int>(pixel) / slice.size;
        const int column = static_cast<int>(pixel) % slice.size;
        const float x = static_cast<float>(column) - slice.get_center();
        const float y = static_cast<float>(row) - slice.get_center();
        // The detector misses the corners at some angles, so those pixels stay zero.
        if ((x * x) + (y * y) > slice.get_radius() * slice.get_radius()) return;

        float total = 0;
        const float* residuals = slice.residuals;
        for (int angle = 0; angle < slice.angle_count; ++angle, residuals += slice.size) {
            const Direction direction = slice.directions[angle];
            const float ray = slice.get_center() + (x * direction.x) + (y * direction.y);
            total += slice.interpolate(residuals, 1, ray);
        }
        const float density =
            slice.image[pixel] + (relaxation * total / static_cast<float>(slice.angle_count));
        slice.image[pixel] = density < 0 ? 0 : density;
    }
};
