/// \file
/// The library's version. The build reads it from this file.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): they are used in preprocessor conditions.
/// The major version number.
#define PTL_VERSION_MAJOR 4
/// The minor version number.
#define PTL_VERSION_MINOR 0
/// The patch version number.
#define PTL_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// The version as one integer, for comparisons: 4.1.2 is 40102.
#define PTL_VERSION (10000 * PTL_VERSION_MAJOR + 100 * PTL_VERSION_MINOR + PTL_VERSION_PATCH)
