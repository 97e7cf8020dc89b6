#pragma once

#include "Scan.hh"

#include <cstdio>
#include <memory>
#include <string>

/// Writes one PNG file. The constructor opens it, so an invalid path fails before the
/// reconstruction.
class PngWriter {
public:
    explicit PngWriter(std::string path);

    /// Draws up to eight slices of `top` above the same slices of `bottom`, and closes the file.
    void write_slices(const Shape& shape, const Volume& top, const Volume& bottom);

private:
    struct FileCloser {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    [[noreturn]] void throw_write_error(const char* cause) const;

    std::string path_;
    std::unique_ptr<std::FILE, FileCloser> file_;
};
