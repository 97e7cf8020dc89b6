#!/usr/bin/env bash
# Runs random programs for a given time, and on a GPU too if there is one.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

if [[ ! ${1:-} =~ ^[0-9]+$ || ! ${2:-0} =~ ^[0-9]+$ ]] || (($# > 2)); then
    echo "Usage: scripts/soak.sh SECONDS [SEED]" >&2
    exit 2
fi

install_test_packages
# Forced publishing, which the second test of each program uses, requires assertions.
cmake --preset release -B build/soak -DPTL_ENABLE_ASSERTIONS=ON >/dev/null
programs=(test-random)
if grep -q 'PTL_USE_CUDA:BOOL=ON' build/soak/CMakeCache.txt && nvidia-smi -L &>/dev/null; then
    programs+=(test-random-gpu)
fi
cmake --build build/soak --parallel "$(nproc)" --target "${programs[@]}"

# Each program has two tests.
export PTL_TEST_SECONDS=$(($1 * 1000 / 2 / ${#programs[@]}))e-3
export PTL_TEST_SEED=${2:-$((RANDOM * 10000000))}
export PTL_TEST_MAX_LEAF_TASKS=${PTL_TEST_MAX_LEAF_TASKS:-8192}
echo "From PTL_TEST_SEED=$PTL_TEST_SEED, with PTL_TEST_MAX_LEAF_TASKS=$PTL_TEST_MAX_LEAF_TASKS"
for program in "${programs[@]}"; do "build/soak/tests/$program"; done
