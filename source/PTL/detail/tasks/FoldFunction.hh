/// \file
/// The type-erased fold of a `TaskGroup`.
#pragma once

#include "PTL/detail/scheduler/TaskEntry.hh"
#include "PTL/detail/support/Invoke.hh"
#include "PTL/detail/tasks/ValueState.hh"

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace PTL::detail {

/// Holds the callable that folds each `Item` into a `Total`. Either type is `Unit` where the
/// group's is void.
///
/// Unlike `std::function`, it accepts move-only callables. For a small, trivially copyable one,
/// construction is two stores and destruction is one comparison.
template <class Total, class Item>
class FoldFunction {
public:
    /// Creates a fold that does nothing, for a group without results.
    FoldFunction() = default;

    template <class Fn>
    PTL_INLINE FoldFunction(std::in_place_t /*tag*/, Fn&& fn) : vtable_(&vtable<std::decay_t<Fn>>) {
        ::new (static_cast<void*>(storage_))
            Stored<std::decay_t<Fn>>(std::in_place, std::forward<Fn>(fn));
    }

    PTL_INLINE ~FoldFunction() {
        if (PTL_UNLIKELY(vtable_ && vtable_->destroy)) vtable_->destroy(storage_);
    }

    FoldFunction(const FoldFunction&) = delete;
    FoldFunction& operator=(const FoldFunction&) = delete;

    /// Folds `item`, which may be moved from, into `total`. Requires a callable.
    PTL_INLINE void fold_item(Total& total, Item& item) {
        PTL_ASSERT(vtable_);
        vtable_->fold_item(storage_, total, item);
    }

    /// Calls the callable if it takes no arguments. Call it once, after the last item.
    PTL_INLINE void finish_fold() {
        if (PTL_UNLIKELY(vtable_) && vtable_->finish_fold) vtable_->finish_fold(storage_);
    }

private:
    static constexpr std::size_t inline_storage_bytes = 2 * sizeof(void*);
    static constexpr bool has_total = !std::is_same_v<Total, Unit>;
    static constexpr bool has_items = !std::is_same_v<Item, Unit>;

    template <class Fn>
    using Stored = InlineCallable<Fn, inline_storage_bytes>;

    struct VTable {
        void (*fold_item)(void* storage, Total& total, Item& item);
        void (*finish_fold)(void* storage);  ///< Null unless `is_completion_callback`.
        void (*destroy)(void* storage);      ///< Null if the callable is stored inline.
    };

    template <class Fn>
    static Stored<Fn>& get_stored(void* storage) noexcept {
        return *std::launder(static_cast<Stored<Fn>*>(storage));
    }

    /// Returns true if `Fn` is called once with no arguments, instead of once for each item.
    template <class Fn>
    static constexpr bool is_completion_callback() {
        if constexpr (has_total) {
            return false;
        } else if constexpr (has_items) {
            return !std::is_invocable_v<Fn&, Item> && !std::is_invocable_v<Fn&, Item&>;
        } else {
            return true;
        }
    }

    template <class Fn>
    static void apply_fold(Fn& fn, Total& total, Item& item) {
        if constexpr (has_total) {
            using Result = decltype(invoke_preferring_rvalues(fn, total, std::move(item)));
            if constexpr (std::is_void_v<Result>) {
                invoke_preferring_rvalues(fn, total, std::move(item));
            } else {
                const auto assign_total = [&total](Result&& result) {
                    // The fold may return a reference to `total`, which must not be self-assigned.
                    if constexpr (std::is_same_v<std::decay_t<Result>, Total>) {
                        if (std::addressof(result) == std::addressof(total)) return;
                    }
                    total = std::forward<Result>(result);
                };
                invoke_and_consume(assign_total, fn, total, std::move(item));
            }
        } else if constexpr (!is_completion_callback<Fn>()) {
            invoke_preferring_rvalues(fn, std::move(item));
        }
    }

    template <class Fn>
    static constexpr VTable make_vtable() {
        VTable table{[](void* storage, Total& total, Item& item) {
                         apply_fold(get_stored<Fn>(storage).get(), total, item);
                     },
                     nullptr, nullptr};
        if constexpr (is_completion_callback<Fn>()) {
            table.finish_fold = [](void* storage) { get_stored<Fn>(storage).get()(); };
        }
        if constexpr (!is_inline_storable<Fn, inline_storage_bytes>) {
            table.destroy = [](void* storage) { get_stored<Fn>(storage).destroy(); };
        }
        return table;
    }

    template <class Fn>
    static constexpr VTable vtable = make_vtable<Fn>();

    const VTable* vtable_ = nullptr;
    alignas(TaskEntry::body_alignment) unsigned char storage_[inline_storage_bytes];
};

}  // namespace PTL::detail
