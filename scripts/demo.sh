#!/usr/bin/env bash
# Builds and runs the gpu_tasking example, and passes it all arguments. Try --help.
set -euo pipefail
working_directory=$PWD
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

install_build_packages libcli11-dev
cmake --preset release -B build/demo -DPTL_BUILD_TESTS=OFF -DBUILD_STATIC_LIBS=OFF --log-level=WARNING >/dev/null
cmake --build build/demo --target gpu_tasking

program=$PWD/build/demo/examples/gpu/gpu_tasking
cd "$working_directory"
exec "$program" "$@"
