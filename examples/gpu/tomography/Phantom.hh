// The head phantom of Shepp and Logan (1974), with more contrast between its tissues. Each ellipse
// is extended to an ellipsoid, so that the slices differ. Slice 0 is the original phantom.
#pragma once

#include "Scan.hh"

#include <PTL/ThreadPool.hh>

/// Returns the density of each pixel of the phantom, from 0 to 1.
Volume draw_phantom(PTL::ThreadPool& pool, const Shape& shape);

/// Returns the projections of the phantom over 180 degrees. They are computed analytically, so they
/// are independent of the projector that the reconstruction uses.
Scan scan_phantom(PTL::ThreadPool& pool, const Shape& shape);
