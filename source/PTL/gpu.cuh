/// \file
/// Includes `<PTL/gpu.hh>` and the functions that compile device code. It needs nvcc.
#pragma once

#include "PTL/gpu.hh"
#include "PTL/gpu/ForEach.cuh"
#include "PTL/gpu/KernelImage.cuh"
#include "PTL/gpu/TransformReduce.cuh"
