#include "profile/TraceFile.hh"

#include "os/LockedFile.hh"
#include "os/Process.hh"

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace PTL::detail {
namespace {

/// Turns "run.json" into "run.4711.json" in the process with the id 4711.
std::string insert_process_id(std::filesystem::path path) {
    const std::string extension = std::to_string(os::get_process_id()) + path.extension().string();
    return path.replace_extension(extension).string();
}

}  // namespace

TraceFile::TraceFile(const std::string& path) : path_(path), file_(os::open_exclusive(path)) {
    if (!file_ && errno == EBUSY) {
        path_ = insert_process_id(path);
        file_.reset(os::open_exclusive(path_));
    }
    // The stream is unbuffered, so that a forked child cannot flush its parent's data at exit.
    if (!file_ || std::setvbuf(file_.get(), nullptr, _IONBF, 0) != 0)
        std::rethrow_exception(create_write_error());

    JsonWriter header;
    header.append_raw(R"({"traceEvents":[{"ph":"M","name":"process_name","pid":)");
    header.append_integer(os::get_process_id());
    header.append_raw(R"(,"args":{"name":)").append_string(os::get_host_name()).append_raw("}}");
    if (const std::exception_ptr exception = append_events(header))
        std::rethrow_exception(exception);
}

std::exception_ptr TraceFile::append_events(JsonWriter& events) noexcept {
    if (events.get_text().empty()) return nullptr;
    constexpr std::string_view footer = "\n]}\n";
    const std::string_view text = events.append_raw(footer).get_text();
    std::exception_ptr exception;
    const LockGuard lock(mutex_);
    if (file_ && (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() ||
                  std::fseek(file_.get(), -static_cast<long>(footer.size()), SEEK_CUR) != 0)) {
        exception = create_write_error();
        file_.reset();
    }
    events.clear();
    return exception;
}

std::exception_ptr TraceFile::create_write_error() const noexcept {
    const std::error_code error(errno, std::generic_category());
    const std::string message = retry_on_bad_alloc([&] {
        return "PTL: cannot write \"" + path_ +
               "\"; set PTL_TRACE to the path of a writable file, or unset it";
    });
    return create_exception_ptr<std::system_error>(error, message);
}

}  // namespace PTL::detail
