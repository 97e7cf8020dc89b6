/// \file
/// The object that a task belongs to, and the tagged pointer by which a queue entry refers to it.
#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Config.hh"

#include <cstdint>

namespace PTL::detail {

class TaskFrame;

/// The base class of task groups and futures: the objects that tasks belong to and that threads
/// wait for. The scheduler compares and indexes scopes by address, and never calls into them.
class TaskScope {
public:
    /// Returns the frame of a running task that cannot return before this scope is complete,
    /// because the scope is a local variable of that task. Returns null if there is no such task.
    const TaskFrame* find_enclosing_frame() const noexcept;

    /// Returns true for a group and false for a future.
    bool is_group() const noexcept { return owner_ != nullptr; }

protected:
    /// The task that created the group, if a worker of the group's own pool ran it. Otherwise null.
    const TaskFrame* creating_frame_;
    /// Identifies the thread that created the group: its `DequeOwnerEnd` if it is a worker of the
    /// group's pool, and otherwise a per-thread token. Null for a future.
    const void* owner_;
};

/// A tagged pointer to a `TaskScope`. The two low bits tell how a task relates to that scope.
///
/// The tag of a group is 0, so that spawning and popping a group's task needs no masking.
/// Like a raw pointer, the class has a trivial default constructor.
class TaskScopePtr {
public:
    /// Returns the scope pointer for a task of `group`.
    PTL_INLINE static TaskScopePtr for_group(TaskScope& group) noexcept {
        return create(group, group_tag);
    }
    /// Returns the scope pointer for the single task that completes `future`.
    PTL_INLINE static TaskScopePtr for_future(TaskScope& future) noexcept {
        return create(future, future_tag);
    }
    /// Returns the scope pointer for a step: one of the many tasks of a `MultiTaskFuture`.
    PTL_INLINE static TaskScopePtr for_step(TaskScope& future) noexcept {
        return create(future, step_tag);
    }

    PTL_INLINE bool is_group() const noexcept { return get_tag() == group_tag; }
    PTL_INLINE bool is_future() const noexcept { return get_tag() == future_tag; }
    PTL_INLINE bool is_step() const noexcept { return get_tag() == step_tag; }

    /// Returns the scope, whatever the tag is.
    PTL_INLINE TaskScope* get() const noexcept {
        return reinterpret_cast<TaskScope*>(tagged_address_ - get_tag());
    }

    /// Returns the scope without masking. Requires `is_group()`.
    PTL_INLINE TaskScope& get_group() const noexcept {
        PTL_ASSERT(is_group());
        return *reinterpret_cast<TaskScope*>(tagged_address_);
    }

    /// Returns the scope if it can have many tasks, as a group and a `MultiTaskFuture` can.
    /// Returns null for the single task of a future.
    PTL_INLINE TaskScope* find_shared_scope() const noexcept {
        return is_future() ? nullptr : get();
    }

    PTL_INLINE friend bool operator==(TaskScopePtr left, TaskScopePtr right) noexcept {
        return left.tagged_address_ == right.tagged_address_;
    }
    PTL_INLINE friend bool operator!=(TaskScopePtr left, TaskScopePtr right) noexcept {
        return !(left == right);
    }

private:
    static constexpr std::uintptr_t group_tag = 0;
    static constexpr std::uintptr_t future_tag = 1;
    static constexpr std::uintptr_t step_tag = 2;
    static constexpr std::uintptr_t tag_mask = 3;
    static_assert(alignof(TaskScope) > tag_mask);

    PTL_INLINE static TaskScopePtr create(TaskScope& scope, std::uintptr_t tag) noexcept {
        TaskScopePtr pointer;
        pointer.tagged_address_ = reinterpret_cast<char*>(&scope) + tag;
        return pointer;
    }

    PTL_INLINE std::uintptr_t get_tag() const noexcept {
        return reinterpret_cast<std::uintptr_t>(tagged_address_) & tag_mask;
    }

    char* tagged_address_;
};

}  // namespace PTL::detail
