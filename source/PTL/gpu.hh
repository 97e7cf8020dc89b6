/// \file
/// Includes the whole host interface of the GPU module. It needs no CUDA header, and any C++17
/// compiler can compile it. Link `PTL::gpu`. The manual page is docs/gpu.md.
#pragma once

#include "PTL/gpu/Binding.hh"
#include "PTL/gpu/Buffer.hh"
#include "PTL/gpu/Copy.hh"
#include "PTL/gpu/Device.hh"
#include "PTL/gpu/Error.hh"
#include "PTL/gpu/GraphNode.hh"
#include "PTL/gpu/Handles.hh"
#include "PTL/gpu/HostDevice.hh"
#include "PTL/gpu/InFlight.hh"
#include "PTL/gpu/Interop.hh"
#include "PTL/gpu/Selection.hh"
#include "PTL/gpu/Submit.hh"
#include "PTL/gpu/Sum.hh"
#include "PTL/gpu/Transfer.hh"

/// \namespace PTL::gpu
/// GPU work items, device memory and device selection.
