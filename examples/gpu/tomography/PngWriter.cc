#include "PngWriter.hh"

#include <png.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <format>
#include <iterator>
#include <stdexcept>

namespace {

constexpr int max_tile_count = 8;

/// Returns the gray level for `density`. Bone saturates, which leaves more levels for soft tissue.
png_byte convert_to_gray(float density) {
    constexpr float white_density = 0.6F;
    return static_cast<png_byte>(
        std::lround(255 * std::clamp(density / white_density, 0.0F, 1.0F)));
}

/// Appends `tile_count` evenly spaced slices of `volume` to `pixels`, as one horizontal strip.
void append_strip(std::vector<png_byte>& pixels, const Shape& shape, const Volume& volume,
                  int tile_count) {
    for (std::ptrdiff_t row = 0; row < shape.size; ++row) {
        for (int tile = 0; tile < tile_count; ++tile) {
            const int slice = tile * shape.slice_count / tile_count;
            const float* const first =
                volume.data() + shape.get_pixel_count(slice) + (row * shape.size);
            std::transform(first, first + shape.size, std::back_inserter(pixels), convert_to_gray);
        }
    }
}

}  // namespace

PngWriter::PngWriter(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wb")) {
    if (!file_) throw_write_error(std::strerror(errno));
}

void PngWriter::write_slices(const Shape& shape, const Volume& top, const Volume& bottom) {
    const int tile_count = std::min(shape.slice_count, max_tile_count);
    std::vector<png_byte> pixels;
    append_strip(pixels, shape, top, tile_count);
    append_strip(pixels, shape, bottom, tile_count);

    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.format = PNG_FORMAT_GRAY;
    image.width = static_cast<png_uint_32>(tile_count * shape.size);
    image.height = static_cast<png_uint_32>(2 * shape.size);
    if (png_image_write_to_stdio(&image, file_.get(), 0, pixels.data(), 0, nullptr) == 0) {
        throw_write_error(std::ferror(file_.get()) != 0 ? std::strerror(errno) : image.message);
    }
    if (std::fclose(file_.release()) != 0) throw_write_error(std::strerror(errno));
}

void PngWriter::throw_write_error(const char* cause) const {
    throw std::runtime_error(
        std::format("cannot write {}: {}; choose another --output", path_, cause));
}
