#pragma once

#include <utility>

namespace PTL::detail {

/// A smart pointer to an object that stores its own reference count.
///
/// `State` provides `add_reference()` and `release_reference()`. This replaces `std::shared_ptr`
/// because a future's fast paths read the count, and transfer references through queue entries.
template <class State>
class IntrusivePtr {
public:
    IntrusivePtr() = default;

    /// Adds a reference to `state`, which may be null.
    explicit IntrusivePtr(State* state) noexcept : state_(state) {
        if (state_) state_->add_reference();
    }
    IntrusivePtr(const IntrusivePtr& other) noexcept : IntrusivePtr(other.state_) {}
    IntrusivePtr(IntrusivePtr&& other) noexcept : state_(other.detach()) {}
    template <class Derived>
    IntrusivePtr(IntrusivePtr<Derived> other) noexcept : state_(other.detach()) {}
    ~IntrusivePtr() {
        if (state_) state_->release_reference();
    }

    IntrusivePtr& operator=(IntrusivePtr other) noexcept {
        std::swap(state_, other.state_);
        return *this;
    }

    /// Takes ownership of an existing reference to `state`, without changing the count. That is the
    /// initial reference of a new object, or one that `detach` has returned.
    static IntrusivePtr adopt(State* state) noexcept {
        IntrusivePtr pointer;
        pointer.state_ = state;
        return pointer;
    }

    /// Sets this pointer to null and transfers its reference to the caller.
    State* detach() noexcept { return std::exchange(state_, nullptr); }

    State* get() const noexcept { return state_; }
    State* operator->() const noexcept { return state_; }
    State& operator*() const noexcept { return *state_; }
    explicit operator bool() const noexcept { return state_ != nullptr; }

private:
    State* state_ = nullptr;
};

/// Allocates a `State`, whose reference count must start at 1, and returns that reference.
template <class State, class... Args>
IntrusivePtr<State> make_state(Args&&... args) {
    return IntrusivePtr<State>::adopt(new State(std::forward<Args>(args)...));
}

}  // namespace PTL::detail
