// The memory layout of the measured projections and of the images.
#pragma once

#include "Steps.hh"

#include <cstddef>
#include <vector>

struct Shape {
    int size;  ///< The number of pixels along a slice's side, and of rays at each angle.
    int slice_count;
    int angle_count;

    /// Returns the number of pixels in `count` slices.
    std::size_t get_pixel_count(int count) const { return multiply_sizes(count, size, size); }
    /// Returns the number of rays in `count` slices.
    std::size_t get_ray_count(int count) const { return multiply_sizes(count, angle_count, size); }

private:
    static std::size_t multiply_sizes(int a, int b, int c) {
        return static_cast<std::size_t>(a) * static_cast<std::size_t>(b) *
               static_cast<std::size_t>(c);
    }
};

/// The images of all slices, stored consecutively in row-major order.
using Volume = std::vector<float>;

struct Scan {
    Shape shape;
    std::vector<Direction> directions;
    std::vector<float> measured;  ///< For each slice and angle, the integral along each ray.
};

/// A view of the arrays of all slices, in the memory of the processor that reconstructs them.
struct Stack {
    Shape shape;
    const Direction* directions;
    const float* measured;
    float* residuals;
    float* images;

    Slice get_slice(int index) const {
        return {.size = shape.size,
                .angle_count = shape.angle_count,
                .directions = directions,
                .measured = measured + shape.get_ray_count(index),
                .residuals = residuals + shape.get_ray_count(index),
                .image = images + shape.get_pixel_count(index)};
    }
};
