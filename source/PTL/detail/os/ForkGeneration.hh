/// \file
/// Detection of objects that a forked child has inherited from its parent process.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <cstdint>

namespace PTL::os {

/// Returns the number of forks between the process that loaded the library and this process.
PTL_API unsigned get_fork_generation() noexcept;

}  // namespace PTL::os

namespace PTL::detail {

/// Throws `std::logic_error` for an object of type `type_name` that was created before a fork.
[[noreturn]] PTL_API void throw_created_before_fork(const char* type_name);

/// Records the process in which an object was created.
///
/// A forked child inherits the object's memory, but not the threads that would complete its work
/// or release its locks. Such an object is *stale*. `Counter` holds the low bits of the generation.
template <class Counter>
class BasicForkGeneration {
public:
    /// Records the generation of the calling process.
    BasicForkGeneration() noexcept : generation_(read_current_generation()) {}
    /// Records `generation` without a call into the library, for a member that is assigned later.
    constexpr explicit BasicForkGeneration(Counter generation) noexcept : generation_(generation) {}

    /// Returns true if the calling process is a forked descendant of the recorded one.
    bool is_stale() const noexcept { return generation_ != read_current_generation(); }

    /// Throws `std::logic_error`, with `type_name` in its message, if `is_stale()`.
    void throw_if_stale(const char* type_name) const {
        if (PTL_UNLIKELY(is_stale())) throw_created_before_fork(type_name);
    }

private:
    static Counter read_current_generation() noexcept {
        return static_cast<Counter>(os::get_fork_generation());
    }

    Counter generation_;
};

using ForkGeneration = BasicForkGeneration<unsigned>;
/// A two-byte `ForkGeneration`, for objects with a tight layout.
using CompactForkGeneration = BasicForkGeneration<std::uint16_t>;

}  // namespace PTL::detail
