#pragma once

#include <functional>

namespace PTL::detail {

/// The interface of a thread source, such as oneTBB, whose threads also run other work.
///
/// If such a thread blocked while it waited for a pool's tasks, the pool might be left with no
/// thread to run them. The provider therefore makes it a worker for the duration of the wait.
class TemporaryWorkerProvider {
public:
    /// Attaches the calling thread to a worker, calls `wait`, detaches it and returns true.
    /// Returns false without calling `wait` if the thread does not belong to this provider, or if
    /// no worker is available.
    virtual bool run_as_temporary_worker(const std::function<void()>& wait) noexcept = 0;

protected:
    ~TemporaryWorkerProvider() = default;
};

}  // namespace PTL::detail
