// Declarations that every sample can use. Preludes are included inside a namespace, once for each
// sample, so this file includes the headers that they need.
#pragma once

#include <PTL/PTL.hh>
#include <PTL/gpu.hh>
#ifdef __CUDACC__
#include <PTL/gpu.cuh>
#endif

#include <iostream>
#include <optional>
#include <string>
#include <vector>

namespace gpu = PTL::gpu;

extern PTL::ThreadPool pool;
