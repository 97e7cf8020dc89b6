# Fails if a file includes a header of a higher layer, or of another component of its own layer.
# docs/architecture/README.md describes the layers.
# Usage: cmake -DSOURCE_DIRECTORY=<directory that contains PTL/> -P CheckLayers.cmake
cmake_minimum_required(VERSION 4.4)

# Each entry is "layer component regex". The first regex that matches a path assigns it. A
# directory x/ and PTL/detail/x/ are one component.
set(components
    "0 os (PTL/detail/)?os/|PTL/Version[.]"
    "1 support (PTL/detail/)?support/|PTL/(Cancelled|Failure|GetEnv)[.]"
    "2 host host/|PTL/Host[.]"
    "2 profile profile/|PTL/ProfileRange[.]"
    "3 scheduler (PTL/detail/)?scheduler/"
    "4 tasks (PTL/detail/)?tasks/"
    "5 pool (PTL/detail/)?pool/|PTL/(AutoLock|ConsumeParameters|Types|V?UserTaskQueue|VTask)[.]"
    "5 pool PTL/Thread(Data|ing|Pool)[.]"
    "6 futures PTL/(After|Async|AsyncLoops|Coroutine|Future|PerWorker|Promise|TaskGroup|WhenAll)[.]"
    "7 algorithms (PTL/detail/)?algorithms/|PTL/Parallel[A-Za-z]+[.]"
    "7 graph (PTL/detail/)?graph/|PTL/Graph[.]"
    "7 ptl3 ptl3/|PTL/Task(Manager|RunManager)?[.]"
    "8.0 gpu-headers PTL/(detail/)?gpu/|PTL/gpu[.]h$|gpu/Tuning[.]"
    "8.1 gpu/backend gpu/backend/"
    "8.2 gpu/device gpu/device/"
    "8.2 gpu/memory gpu/memory/"
    "8.3 gpu/launch gpu/launch/"
    "8.4 gpu/fusion gpu/fusion/"
    "8.5 gpu/runtime gpu/runtime/"
    "8.6 gpu/api gpu/api/"
    "9 umbrella PTL/(PTL[.]hh|gpu[.]hh|gpu[.]cuh)")

# Sets <prefix>_layer and <prefix>_component for `path`, or reports that no entry matches.
function(find_component path prefix)
    foreach(entry IN LISTS components)
        string(REPLACE " " ";" fields "${entry}")
        list(POP_FRONT fields layer component regex)
        if(path MATCHES "^(${regex})")
            set(${prefix}_layer ${layer} PARENT_SCOPE)
            set(${prefix}_component ${component} PARENT_SCOPE)
            return()
        endif()
    endforeach()
    message(FATAL_ERROR "${path} belongs to no layer; add it to ${CMAKE_CURRENT_LIST_FILE}")
endfunction()

file(GLOB_RECURSE paths RELATIVE ${SOURCE_DIRECTORY} ${SOURCE_DIRECTORY}/*)
list(FILTER paths INCLUDE REGEX "[.](cc|cu|cuh|h|hh)$")
if(NOT paths)
    message(FATAL_ERROR "SOURCE_DIRECTORY (${SOURCE_DIRECTORY}) contains no source files")
endif()

foreach(path IN LISTS paths)
    find_component(${path} file)
    file(STRINGS ${SOURCE_DIRECTORY}/${path} headers REGEX "^ *# *include *(\"|<PTL/)")
    list(TRANSFORM headers REPLACE "^[^\"<]*[\"<]([^\">]*).*" "\\1")
    foreach(header IN LISTS headers)
        if(NOT header IN_LIST paths)
            message(SEND_ERROR "${path} includes ${header}, which is not a path from source/")
            continue()
        endif()
        find_component(${header} header)
        if(path MATCHES "^PTL/" AND NOT header MATCHES "^PTL/")
            message(SEND_ERROR "${path} is installed, but includes the private header ${header}")
        elseif(NOT header_component STREQUAL file_component
               AND header_layer VERSION_GREATER_EQUAL file_layer)
            message(SEND_ERROR "${path} (${file_component}, layer ${file_layer}) includes "
                "${header} (${header_component}, layer ${header_layer})")
        endif()
    endforeach()
endforeach()
