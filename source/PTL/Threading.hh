/// \file
/// The thread ids and core counts of the PTL 3 interface.
#pragma once

#include "PTL/AutoLock.hh"

namespace PTL {
inline namespace v4 {

/// Returns the id of the calling thread, which is `ThreadPool::get_this_thread_id()` as an `int`.
PTL_API int GetThreadId() noexcept;

/// Sets the id of the calling thread to `id`. The workers of a pool that the thread creates
/// afterwards get the ids that follow `id`.
PTL_API void SetThreadId(int id) noexcept;

/// Returns the number of hardware threads in the machine. The process may be limited to fewer: see
/// `ThreadPool::get_default_size`.
PTL_API unsigned GetNumberOfCores() noexcept;

/// Returns the number of physical cores in the machine.
PTL_API unsigned GetNumberOfPhysicalCpus();

/// A second namespace for the functions of `<PTL/Threading.hh>`, which PTL 3 programs also use.
namespace Threading {
using v4::GetNumberOfCores;
using v4::GetNumberOfPhysicalCpus;
using v4::GetThreadId;
using v4::SetThreadId;
}  // namespace Threading

}  // namespace v4
}  // namespace PTL
