#!/usr/bin/env bash
# Cross-builds the tests that need no CUDA, and runs them under Wine or qemu-user.
# For Windows, it also runs clang-tidy on the files that scripts/lint.sh cannot compile.
# Usage: scripts/cross-test.sh windows|aarch64 [-DOPTION=VALUE...]
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

target=${1:-}
case $target in
windows)
    install_build_packages googletest wine wine64 git clang-tidy-22
    install_conda_packages build/tools/windows gxx_win-64=15
    ;;
aarch64)
    install_build_packages googletest qemu-user
    install_conda_packages build/tools/aarch64 gxx_linux-aarch64=15
    ;;
*)
    echo "Usage: scripts/cross-test.sh windows|aarch64 [-DOPTION=VALUE...]" >&2
    exit 2
    ;;
esac
shift

# Debian's GoogleTest libraries are for the host only, so build them from its sources.
googletest=$PWD/build/$target/googletest
cmake -S /usr/src/googletest -B "$googletest/build" -G Ninja --log-level=WARNING \
    --toolchain "$PWD/cmake/Toolchains/$target.cmake" --install-prefix "$googletest" \
    -DCMAKE_INSTALL_MESSAGE=NEVER -DCMAKE_POLICY_VERSION_MINIMUM=3.10
cmake --build "$googletest/build" --parallel "$(nproc)" --target install

cmake --preset "$target" "$@"
cmake --build --preset "$target" --parallel "$(nproc)"

if [[ $target == windows ]]; then
    export WINEPREFIX=$PWD/build/windows/wine WINEDEBUG=-all
    # Wine's services would otherwise start with a test, and hold its output open.
    mkdir -p "$WINEPREFIX"
    wineserver --persistent
    trap 'wineserver --kill' EXIT
    wine wineboot
fi
ctest --preset "$target" --parallel "$(nproc)"

if [[ $target == windows ]]; then
    # Clang does not find the cross compiler's headers by itself.
    compiler=build/tools/windows/bin/x86_64-w64-mingw32-g++
    headers=$("$compiler" -print-file-name=include/c++)
    git ls-files --cached --others --exclude-standard '*/windows/*.cc' |
        xargs -P "$(nproc)" -I {} clang-tidy-22 --quiet {} -- -std=c++23 \
            --target=x86_64-w64-mingw32 -isystem "$headers" -isystem "$headers/x86_64-w64-mingw32" \
            -isystem "$("$compiler" -print-sysroot)/usr/include" \
            -DNOMINMAX -DWIN32_LEAN_AND_MEAN -Isource -I.
fi
