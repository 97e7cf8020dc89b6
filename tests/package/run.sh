#!/usr/bin/env bash
# Packs the build in build/release, then builds and runs an external project that uses PTL in four ways.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/../../scripts/packages.sh"

install_test_packages
install_packages clang-22 dpkg-dev file git
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cpack --config build/release/CPackConfig.cmake -B "$scratch/packages"
mkdir "$scratch/tar"
tar -xf "$scratch"/packages/ptl-*.tar.gz -C "$scratch/tar" --strip-components=1
dpkg-deb -x "$scratch"/packages/ptl_*.deb "$scratch/deb"

for name in ptl ptl-gpu; do
    library=$(find "$scratch/tar" -name "lib$name.so")
    objdump -p "$library" | grep -E "SONAME +lib$name\.so\.[0-9]"
    if nm -DC --defined-only "$library" | grep -vE 'PTL::(v4|gpu|detail|os)::| (cuda_[a-z_]+|ptl_[a-z_0-9]+|init_nvtx)$'; then
        echo "lib$name.so exports the symbols above, which are not PTL's" >&2
        exit 1
    fi
done

# test_consumer FROM COMPILER STANDARD [CMAKE_ARGUMENT...]
test_consumer() {
    echo "== From $1, with $2 in C++$3"
    local build=$scratch/$1
    cmake -S tests/package -B "$build" -G Ninja --log-level=WARNING -Wno-unused-cli \
        -DFROM="$1" -DCMAKE_CXX_COMPILER="$2" -DCMAKE_CXX_STANDARD="$3" \
        -DCMAKE_CXX_FLAGS='-O1 -Wall -Wextra -Werror' -DCMAKE_UNITY_BUILD=ON "${@:4}"
    cmake --build "$build" --parallel "$(nproc)" >"$build/log" || { cat "$build/log" && false; }
    "$build/consumer"
    timeout 60 "$build/loader" "$build"/libmodule_*.so
}

test_consumer package g++ 11 -DCMAKE_PREFIX_PATH="$scratch/tar"
PKG_CONFIG_PATH=$(dirname "$(find "$scratch/deb" -name ptl.pc)") test_consumer pkg-config clang++-22 20
test_consumer subdirectory clang++-22 17 -DBUILD_OBJECT_LIBS=ON -DCMAKE_CXX_VISIBILITY_PRESET=hidden -DTRUNCATE_COMPILE_FEATURES=ON
if nm -DC --defined-only "$scratch/subdirectory/libmodule_ptl_static.so" | grep ' PTL::'; then
    echo "A module with hidden visibility exports the symbols above" >&2
    exit 1
fi
test_consumer fetch g++ 23 -DBUILD_SHARED_LIBS=ON -DCOMMIT="$(git rev-parse HEAD)"

for example in basic gpu mpi; do
    echo "== examples/$example as a standalone project"
    cmake -S "examples/$example" -B "$scratch/$example" -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$scratch/tar"
    cmake --build "$scratch/$example"
done
"$(find "$scratch/tar" -name ptl-info)"
