// Everything but the GPU module, which is <PTL/gpu.hh>.
#pragma once

#include "PTL/Async.hh"
#include "PTL/AutoLock.hh"
#include "PTL/Failure.hh"
#include "PTL/Future.hh"
#include "PTL/GetEnv.hh"
#include "PTL/ProfileRange.hh"
#include "PTL/Promise.hh"
#include "PTL/Task.hh"
#include "PTL/TaskGroup.hh"
#include "PTL/TaskManager.hh"
#include "PTL/TaskRunManager.hh"
#include "PTL/ThreadPool.hh"
#include "PTL/Threading.hh"
#include "PTL/UserTaskQueue.hh"
#include "PTL/Version.hh"
#include "PTL/WhenAll.hh"
