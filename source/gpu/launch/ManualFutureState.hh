#pragma once

#include "PTL/detail/tasks/FutureState.hh"

namespace PTL::detail {

/// A future without a value that the GPU module completes by calling `complete`. A worker that
/// waits for it has no task to run for it.
class ManualFutureState final : public FutureState {
public:
    ManualFutureState() noexcept : FutureState(CompletionSource::device) {}
};

}  // namespace PTL::detail
