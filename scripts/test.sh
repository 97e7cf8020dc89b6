#!/usr/bin/env bash
# Builds and runs the tests.
# Usage: scripts/test.sh [release|debug|tsan|asan] [-DOPTION=VALUE...]
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

preset=release
if [[ $# -gt 0 && $1 != -* ]]; then
    preset=$1
    shift
fi

install_test_packages
if [[ $* == *PTL_USE_TBB=ON* ]]; then install_packages libtbb-dev; fi
cmake --preset "$preset" "$@"
cmake --build --preset "$preset" --parallel "$(nproc)"
ctest --preset "$preset" --parallel "$(nproc)"
