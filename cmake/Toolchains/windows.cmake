# 64-bit Windows with conda-forge's MinGW-w64 GCC, which scripts/cross-test.sh installs. Programs
# run under Wine.

cmake_path(SET prefix NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/tools/windows)
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER ${prefix}/bin/x86_64-w64-mingw32-gcc)
set(CMAKE_CXX_COMPILER ${prefix}/bin/x86_64-w64-mingw32-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# Static linking, so that programs run without the compiler's DLLs.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)
