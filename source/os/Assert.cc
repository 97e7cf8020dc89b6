#include "PTL/detail/os/Assert.hh"

#include <cstdio>
#include <cstdlib>

namespace PTL::detail {

void abort_on_failed_assertion(const char* expression, const char* message, const char* file,
                               int line) noexcept {
    // fprintf does not allocate here, so the report also works when memory is exhausted.
    static_cast<void>(std::fprintf(stderr, "PTL: %s:%d: assertion `%s` failed%s%s\n", file, line,
                                   expression, *message != '\0' ? ": " : "", message));
    std::abort();
}

}  // namespace PTL::detail
