# Settings for the target system: its directory under source/os, definitions and libraries.

if(WIN32)
    set(ptl_os windows)
    set(ptl_os_definitions NOMINMAX WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS)
    set(ptl_os_libraries advapi32 ntdll synchronization)
else()
    set(ptl_os linux)
    set(ptl_os_definitions)
    set(ptl_os_libraries ${CMAKE_DL_LIBS})
endif()

set(ptl_os_link_options)
if(MINGW)
    set(ptl_os_link_options -Wl,--wrap=exit)
endif()

# A DLL cannot export the thread-local that the headers use. It would also drain the default pool
# only after Windows has killed the workers.
if(WIN32 AND shared IN_LIST ptl_library_kinds)
    message(STATUS "PTL has no DLLs: on Windows it builds static libraries, whatever BUILD_SHARED_LIBS says")
    list(TRANSFORM ptl_library_kinds REPLACE shared static)
    list(REMOVE_DUPLICATES ptl_library_kinds)
endif()
