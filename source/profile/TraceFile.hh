/// \file
/// The output file of the trace.
#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "profile/JsonWriter.hh"

#include <cstdio>
#include <exception>
#include <memory>
#include <string>

namespace PTL::detail {

/// A JSON file with an array of events, which is a complete document after each write.
///
/// Each write ends with the closing brackets and then seeks back over them, so the file is valid
/// however the process terminates. Any thread may append. `mutex_`, a leaf lock, protects the file.
class TraceFile {
public:
    /// Creates the file `path`. If another process is writing that file, inserts this process's id
    /// before the extension. Throws `std::system_error` if the file cannot be written.
    explicit TraceFile(const std::string& path);

    /// Writes `events`, each of which begins with a comma, and clears the buffer.
    /// Returns an exception if the write fails. After that, calls discard `events` and return null.
    std::exception_ptr append_events(JsonWriter& events) noexcept PTL_EXCLUDES(mutex_);

private:
    struct FileCloser {
        void operator()(std::FILE* file) const noexcept { static_cast<void>(std::fclose(file)); }
    };

    /// Returns a `std::system_error` for the current `errno`.
    std::exception_ptr create_write_error() const noexcept;

    std::string path_;
    Mutex mutex_;
    std::unique_ptr<std::FILE, FileCloser> file_ PTL_GUARDED_BY(mutex_);
};

}  // namespace PTL::detail
