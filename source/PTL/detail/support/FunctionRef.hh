/// \file
/// A type-erased, non-owning reference to a callable.
#pragma once

namespace PTL::detail {

/// Refers to a function object whose const `operator()` accepts `Args...`. Any result is discarded.
///
/// Unlike `std::function`, it never allocates or copies the callable, so the callable must outlive
/// the reference. Use it as a parameter type.
template <class... Args>
class FunctionRef {
public:
    template <class Fn>
    FunctionRef(const Fn& fn) noexcept
        : callable_(&fn), invoke_([](const void* callable, Args... args) {
              (*static_cast<const Fn*>(callable))(args...);
          }) {}

    void operator()(Args... args) const { invoke_(callable_, args...); }

private:
    const void* callable_;
    void (*invoke_)(const void*, Args...);
};

}  // namespace PTL::detail
