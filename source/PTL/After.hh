/// \file
/// `PTL::after`: dependencies on futures, which do not consume them.
#pragma once

#include "PTL/Future.hh"

#include <utility>
#include <vector>

namespace PTL {
inline namespace v4 {

/// A list of futures that must complete before some work starts. `after` creates one, and `async`
/// and the GPU functions accept it.
class After {
public:
    /// Constructs an empty list.
    After() = default;
    /// For internal use: takes the shared states of the futures.
    explicit After(detail::FutureStateVector states) noexcept : states_(std::move(states)) {}

    /// For internal use: returns the shared states of the futures.
    const detail::FutureStateVector& get_states() const& noexcept { return states_; }
    /// For internal use: moves the shared states out of the list.
    detail::FutureStateVector get_states() && noexcept { return std::move(states_); }

private:
    detail::FutureStateVector states_;
};

}  // namespace v4
}  // namespace PTL

namespace PTL::detail {

/// Appends the state of `future` to `dependencies`, unless it has already succeeded.
template <class T>
void append_dependencies(FutureStateVector& dependencies, const Future<T>& future) {
    const auto& state = FutureAccess::get_state(future);
    if (state->has_succeeded()) return;
    // GPU work that depends on a GPU item reads the error text from that item's submission, and
    // does not need the exception.
    if (!state->get_external_completion()) state->mark_exception_shared();
    // The small-object allocator's smallest size class is one cache line.
    if (dependencies.empty()) dependencies.reserve(cache_line_bytes / sizeof(FutureStatePtr));
    dependencies.push_back(state);
}

template <class T>
void append_dependencies(FutureStateVector& dependencies, const std::vector<Future<T>>& futures) {
    for (const Future<T>& future : futures) append_dependencies(dependencies, future);
}

inline void append_dependencies(FutureStateVector& dependencies, const After& list) {
    for (const FutureStatePtr& state : list.get_states()) {
        if (!state->has_succeeded()) dependencies.push_back(state);
    }
}

/// Returns the states of `futures` that are incomplete or have failed, in argument order. Each
/// argument is a `Future`, a vector of futures or an `After`.
template <class... Futures>
FutureStateVector list_dependencies(const Futures&... futures) {
    FutureStateVector dependencies;
    (append_dependencies(dependencies, futures), ...);
    return dependencies;
}

}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// Returns a dependency list of `futures`, which remain valid. Each argument is a `Future`, a
/// `std::vector` of futures, or another `After`. Throws `std::logic_error` for an empty future.
///
/// \code
/// auto linked = PTL::async(pool, PTL::after(compiled, generated), link_program);
/// \endcode
template <class... Futures>
After after(const Futures&... futures) {
    detail::FutureStateVector states = detail::list_dependencies(futures...);
    for (const detail::FutureStatePtr& state : states) state->mark_exception_shared();
    return After(std::move(states));
}

}  // namespace v4
}  // namespace PTL
