/// \file
/// `PTL::VTask`, the base class of task objects in the PTL 3 interface.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <memory>

namespace PTL::detail {
class Scheduler;
}

namespace PTL {
inline namespace v4 {

/// The base class of the task objects that `ThreadPool::add_task` accepts.
///
/// The pool holds a reference to the object until it has run. An exception from a subclass's
/// `operator()` goes to the failure handler; use `PackagedTask` to receive a result or an
/// exception.
///
/// \code
/// struct FlushTask : PTL::VTask {
///     void operator()() override { std::fflush(stdout); }
/// };
/// pool.add_task(std::make_shared<FlushTask>());
/// \endcode
class PTL_API VTask {
public:
    VTask() = default;
    virtual ~VTask() = default;

    /// A task object can be neither copied nor moved.
    VTask(const VTask&) = delete;
    VTask& operator=(const VTask&) = delete;

    /// Does the work of the task.
    virtual void operator()() = 0;

private:
    friend class ThreadPool;

    /// Submits a task to `scheduler` that calls `operator()`. `self` is an owner of this object.
    virtual void enqueue(detail::Scheduler& scheduler, const std::shared_ptr<VTask>& self);
};

}  // namespace v4
}  // namespace PTL
