#!/usr/bin/env bash
# Checks that the configuration rejects unsupported compilers with a message that names the remedy.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/../../scripts/packages.sh"

install_build_packages g++-12
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# expect_configuration_error MESSAGE [CMAKE_ARGUMENT...]
expect_configuration_error() {
    local output
    if output=$(cmake --fresh -B "$scratch" -G Ninja "${@:2}" 2>&1) ||
        [[ $(tr -s ' \n' ' ' <<<"$output") != *"$1"* ]]; then
        echo "cmake ${*:2} should fail with \"$1\", but the output is: $output" >&2
        exit 1
    fi
    echo "Rejected: ${*:2}"
}

expect_configuration_error 'requires GCC 13 or later' -DCMAKE_CXX_COMPILER=g++-12

if ! command -v nvcc >/dev/null || nvcc -ccbin g++ -E -x cu /dev/null &>/dev/null; then
    echo "Skipped the host compiler check: it needs an nvcc that rejects the default g++."
    exit 0
fi
mapfile -t older_compilers < <(type -aP g++-12 g++-13 g++-14 g++-15)
hidden_directories=$(dirname "${older_compilers[@]}" | sort -u | paste -sd ';')
expect_configuration_error 'Install an older GCC' -DCMAKE_IGNORE_PATH="$hidden_directories" \
    -DCMAKE_CXX_COMPILER="$(command -v g++)" -DCMAKE_MAKE_PROGRAM="$(command -v ninja)" \
    -DPTL_USE_CUDA=ON
