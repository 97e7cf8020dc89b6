/// \file
/// The lock guards of the PTL 3 interface.
#pragma once

#include "PTL/Types.hh"

namespace PTL {
inline namespace v4 {

/// A `std::unique_lock` that can also be constructed from a pointer to its mutex.
template <class MutexType>
class TemplateAutoLock : public std::unique_lock<MutexType> {
public:
    /// Passes `mutex` and `args` to the constructor of `std::unique_lock`. `args` is empty, to lock
    /// the mutex, or one of that constructor's options, such as `std::defer_lock`.
    template <class... Args>
    explicit TemplateAutoLock(MutexType& mutex, Args... args)
        : std::unique_lock<MutexType>(mutex, args...) {}

    /// Constructs the guard from `*mutex` and `args`. `mutex` must not be null.
    template <class... Args>
    explicit TemplateAutoLock(MutexType* mutex, Args... args) : TemplateAutoLock(*mutex, args...) {}
};

/// A guard for a `Mutex`.
using AutoLock = TemplateAutoLock<Mutex>;
/// A guard for a `RecursiveMutex`.
using RecursiveAutoLock = TemplateAutoLock<RecursiveMutex>;

/// Returns a global mutex, of which there is one for each pair of `T` and `MutexType`.
///
/// \code
/// PTL::AutoLock lock(PTL::TypeMutex<decltype(std::cout)>());
/// std::cout << "one thread at a time\n";
/// \endcode
template <class T, class MutexType = Mutex>
PTL_API MutexType& TypeMutex() noexcept {
    static MutexType mutex;
    return mutex;
}

}  // namespace v4
}  // namespace PTL
