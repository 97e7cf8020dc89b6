// The functions that need the CUDA Toolkit. A build without it links GpuStub.cc instead.
#pragma once

#include "Progress.hh"
#include "Scan.hh"

#include <PTL/ThreadPool.hh>

#include <string>

bool has_gpu();

/// Selects the device for the functions below and returns its name. Throws if no device is usable.
std::string select_gpu();

/// Returns the images after `iteration_count` iterations of SIRT on the selected device.
Volume reconstruct_on_gpu(PTL::ThreadPool& pool, const Scan& scan, int iteration_count,
                          Progress& progress);

/// Times PTL and `BlockingThreads`, and prints the results. Throws if their images differ.
void compare_on_gpu(PTL::ThreadPool& pool, const Scan& scan, int iteration_count);
