# AArch64 Linux with conda-forge's GCC, which scripts/cross-test.sh installs. Programs run under
# qemu-user.

cmake_path(SET prefix NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/tools/aarch64)
set(triple aarch64-conda-linux-gnu)
file(GLOB runtime_directory ${prefix}/lib/gcc/${triple}/*)  # Named after the GCC version.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER ${prefix}/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${prefix}/bin/${triple}-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR /usr/bin/qemu-aarch64
    -L ${prefix}/${triple}/sysroot -E LD_LIBRARY_PATH=${runtime_directory})

# A C program that links the shared libraries needs their libstdc++ at link time too.
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${runtime_directory})
