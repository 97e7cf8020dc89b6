#pragma once

#include "Progress.hh"
#include "Scan.hh"

#include <PTL/ThreadPool.hh>

/// Returns the images after `iteration_count` iterations of SIRT, computed on `pool` alone.
Volume reconstruct_on_cpu(PTL::ThreadPool& pool, const Scan& scan, int iteration_count,
                          Progress& progress);
