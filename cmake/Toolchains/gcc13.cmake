# conda-forge's GCC 13, which .ci/run installs, with the system's C library and packages.

cmake_path(SET prefix NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/tools/gcc13)
set(CMAKE_C_COMPILER ${prefix}/bin/gcc)
set(CMAKE_CXX_COMPILER ${prefix}/bin/g++)

# That compiler does not know Debian's multiarch directories.
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)
set(CMAKE_C_FLAGS_INIT "--sysroot=/ -B/usr/lib/x86_64-linux-gnu -idirafter /usr/include/x86_64-linux-gnu")
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,/usr/lib/x86_64-linux-gnu)
