#!/usr/bin/env bash
# Checks the format of all code, and runs clang-tidy, shellcheck, ruff and mypy.
# With --fix, it only formats.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

install_test_packages
install_packages git clang-format-22 clang-tidy-22 libomp-22-dev shellcheck
install_conda_packages build/tools/python ruff mypy
python_tools=build/tools/python/bin

list_files() {
    git ls-files --cached --others --exclude-standard "$@"
}
mapfile -t code < <(list_files '*.c' '*.h' '*.cc' '*.hh' '*.cu' '*.cuh')
mapfile -t shell_scripts < <(list_files '*.sh' .ci/run)

if [[ ${1:-} == --fix ]]; then
    "$python_tools/ruff" format
    exec clang-format-22 -i "${code[@]}"
fi
clang-format-22 --dry-run --Werror "${code[@]}"
shellcheck "${shell_scripts[@]}"
"$python_tools/ruff" format --check
"$python_tools/ruff" check
list_files '*.py' | xargs "$python_tools/mypy" --strict --cache-dir build/mypy

# One configuration that has every target. It is never built, so it needs no run-time search paths.
scripts/benchmark.sh --install-only
cmake --preset bench -B build/lint -DPTL_BUILD_TESTS=ON -DPTL_BUILD_EXAMPLES=ON \
    -DPTL_ENABLE_ASSERTIONS=ON -DPTL_USE_TBB=ON -DCMAKE_SKIP_RPATH=ON >/dev/null
# clang-tidy would otherwise take the system's libstdc++, which may be too old for C++23.
tidy=(clang-tidy-22 --quiet --extra-arg=--gcc-install-dir="$(dirname "$(g++ -print-libgcc-file-name)")")
# scripts/cross-test.sh checks the files for Windows.
list_files '*.c' '*.cc' ':!*/windows/*' ':!tests/package/*' |
    xargs -P "$(nproc)" -n 1 "${tidy[@]}" -p build/lint

# The package tests are C++17, so the installed headers are checked through them.
list_files 'tests/package/*.cc' |
    xargs -P "$(nproc)" -I {} "${tidy[@]}" --exclude-header-filter= {} -- -std=c++17 -Isource

if command -v nvcc >/dev/null; then
    toolkit=$(dirname "$(dirname "$(command -v nvcc)")")
    touch build/lint/texture_fetch_functions.h # Clang includes it, and CUDA 13 has none.
    cuda_flags=(-x cuda --cuda-host-only --cuda-path="$toolkit" -Wno-unknown-cuda-version
        -isystem "$toolkit/include/cccl" -Ibuild/lint -Isource -I.)
    tidy=(clang-tidy-22 --quiet --checks=-misc-use-internal-linkage)
    list_files '*.cu' | xargs -P "$(nproc)" -I {} "${tidy[@]}" {} -- -std=c++20 "${cuda_flags[@]}"
    echo '#include <PTL/gpu.cuh>' >build/lint/headers.cu
    "${tidy[@]}" --exclude-header-filter= build/lint/headers.cu -- -std=c++17 "${cuda_flags[@]}"
fi
