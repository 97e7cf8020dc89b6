#include "PTL/Cancelled.hh"
#include "PTL/Failure.hh"
#include "PTL/detail/os/AllocationRetry.hh"
#include "PTL/detail/os/Assert.hh"

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace PTL {
namespace {

/// The default handler. It writes with one call, so that concurrent reports do not interleave.
void print_failure(std::string_view origin, const std::exception_ptr& exception) {
    const std::string line = detail::retry_on_bad_alloc([&] {
        return "PTL: unobserved exception from " + std::string(origin) + ": " +
               detail::get_exception_message(exception) + "\n";
    });
    static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

std::atomic<FailureHandler> current_failure_handler{print_failure};

}  // namespace

inline namespace v4 {

FailureHandler set_failure_handler(FailureHandler handler) noexcept {
    return current_failure_handler.exchange(handler ? handler : print_failure);
}

}  // namespace v4

namespace detail {

void report_failure(std::string_view origin, const std::exception_ptr& exception) noexcept {
    PTL_ASSERT(exception);
    current_failure_handler.load()(origin, exception);
}

void abort_with_message(const char* message) noexcept {
    static_cast<void>(std::fprintf(stderr, "%s\n", message));
    std::abort();
}

bool is_cancellation(const std::exception_ptr& exception) noexcept {
    PTL_ASSERT(exception);
    try {
        std::rethrow_exception(exception);
    } catch (const Cancelled&) {
        return true;
    } catch (...) {
        return false;
    }
}

std::string get_exception_message(const std::exception_ptr& exception) {
    PTL_ASSERT(exception);
    try {
        std::rethrow_exception(exception);
    } catch (const std::exception& error) {
        return retry_on_bad_alloc([&] { return std::string(error.what()); });
    } catch (...) {
        return retry_on_bad_alloc(
            [] { return std::string("an exception that is not a std::exception"); });
    }
}

}  // namespace detail
}  // namespace PTL
