/// \file
/// The PTL 3 interface's aliases for types of the standard library.
#pragma once

#include "PTL/ConsumeParameters.hh"

#include <mutex>
#include <thread>

namespace PTL {
inline namespace v4 {

/// The mutex type of `AutoLock`.
using Mutex = std::mutex;
/// The mutex type of `RecursiveAutoLock`.
using RecursiveMutex = std::recursive_mutex;

/// A thread that the application starts itself.
using Thread = std::thread;
/// The id of a `Thread`. It is unrelated to the integer that `GetThreadId` returns.
using ThreadId = std::thread::id;
/// The functions that act on the calling thread.
namespace ThisThread = std::this_thread;

}  // namespace v4
}  // namespace PTL
