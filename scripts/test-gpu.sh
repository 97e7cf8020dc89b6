#!/usr/bin/env bash
# Runs the tests that need a GPU, then repeats them under Compute Sanitizer. Fails without a GPU.
# Usage: scripts/test-gpu.sh [-DOPTION=VALUE...]
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

if ! nvidia-smi -L; then
    echo "scripts/test-gpu.sh requires an NVIDIA GPU, and nvidia-smi lists none." >&2
    exit 1
fi

install_test_packages
cmake --preset release -DPTL_USE_CUDA=ON "$@"
cmake --build --preset release --parallel "$(nproc)"
ctest --preset release --parallel "$(nproc)" --label-regex '^gpu$'

# These tests fault or exit on purpose.
faulting_tests='GpuProcess.*:*KernelFault*'
# These tests start a child process. Under memcheck the first hangs with `--target-processes all`,
# and the second with `--target-processes application-only`.
subprocess_tests='RealDevice.QueriesCreateNoContext:RealDevice.MissingKernelImage*'
# These tests take minutes under racecheck.
slow_tests='*Beyond32Bits*:*LongChain*:*AppliesToChain*'
sanitize=(compute-sanitizer --target-processes application-only --report-api-errors no --error-exitcode 1)
"${sanitize[@]}" --tool memcheck build/release/tests/test-gpu \
    --gtest_filter="-$faulting_tests:$subprocess_tests"
"${sanitize[@]}" --tool racecheck build/release/tests/test-gpu \
    --gtest_filter="-$faulting_tests:$subprocess_tests:$slow_tests"
