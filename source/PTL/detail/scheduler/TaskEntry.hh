/// \file
/// The entry that all task queues store, and the small-buffer storage for its callable.
#pragma once

#include "PTL/detail/scheduler/TaskScope.hh"
#include "PTL/detail/support/SmallObjectAllocator.hh"

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace PTL::detail {

/// A queued task: a function pointer, a scope and a type-erased body in one cache line.
///
/// An entry is trivially copyable and has no destructor, so queues move it with `memcpy` and never
/// run user code while they hold a lock.
struct TaskEntry {
    static constexpr std::size_t max_body_bytes = 48;
    static constexpr std::size_t body_alignment = 16;

    /// Runs the task, and must be called exactly once for each task. If `skip` is true, it only
    /// releases the resources that the body owns.
    void (*invoke)(const TaskEntry& task, bool skip) noexcept;
    TaskScopePtr scope;
    alignas(body_alignment) unsigned char storage[max_body_bytes];

    /// Makes this entry a task of `task_scope` that calls `body(task_scope, skip)`.
    /// `Body` must be trivially copyable and must not throw.
    template <class Body>
    PTL_INLINE void assign(TaskScopePtr task_scope, const Body& body) noexcept {
        static_assert(sizeof(Body) <= max_body_bytes && alignof(Body) <= body_alignment);
        invoke = [](const TaskEntry& task, bool skip) noexcept {
            // `task` may be a deque slot, which the first task that the body spawns overwrites.
            Body copy = task.get_body<Body>();
            copy(task.scope, skip);
        };
        scope = task_scope;
        ::new (static_cast<void*>(storage)) Body(body);
    }

    /// Returns the body. `Body` must be the type that was passed to `assign`.
    template <class Body>
    const Body& get_body() const noexcept {
        return *std::launder(reinterpret_cast<const Body*>(storage));
    }
};

static_assert(sizeof(TaskEntry) == cache_line_bytes);
static_assert(std::is_trivially_copyable_v<TaskEntry>);

/// Whether a `T` fits in `CapacityBytes`, can be copied with `memcpy` and needs no destructor call.
template <class T, std::size_t CapacityBytes>
inline constexpr bool is_inline_storable =
    sizeof(T) <= CapacityBytes && alignof(T) <= TaskEntry::body_alignment &&
    std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// A trivially copyable holder for a callable of type `Fn`. It contains the callable if that
/// `is_inline_storable` in `CapacityBytes`, and otherwise a pointer to a heap copy.
/// Call `destroy` on exactly one copy of the holder.
template <class Fn, std::size_t CapacityBytes,
          bool IsInline = is_inline_storable<Fn, CapacityBytes>>
class InlineCallable {
public:
    template <class Source>
    InlineCallable(std::in_place_t /*tag*/, Source&& fn) : fn_(std::forward<Source>(fn)) {}

    Fn& get() noexcept { return fn_; }
    void destroy() noexcept {}

private:
    Fn fn_;
};

/// The specialization for a callable that is stored on the heap.
template <class Fn, std::size_t CapacityBytes>
class InlineCallable<Fn, CapacityBytes, false> {
public:
    template <class Source>
    InlineCallable(std::in_place_t tag, Source&& fn)
        : heap_callable_(new HeapCallable(tag, std::forward<Source>(fn))) {}

    Fn& get() noexcept { return heap_callable_->fn; }
    void destroy() noexcept {
        delete heap_callable_;
        request_cache_trim();
    }

private:
    struct HeapCallable : SmallObject {
        template <class Source>
        HeapCallable(std::in_place_t /*tag*/, Source&& source) : fn(std::forward<Source>(source)) {}

        Fn fn;
    };

    HeapCallable* heap_callable_;
};

}  // namespace PTL::detail
