add_test(NAME structure.Layers.IncludesPointDown
    COMMAND ${CMAKE_COMMAND} -DSOURCE_DIRECTORY=${PROJECT_SOURCE_DIR}/source
        -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckLayers.cmake)
add_test(NAME structure.Layers.CheckRejectsViolations
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_rejects_violations.sh ${CMAKE_COMMAND})

# Each installed header compiles by itself as C++17, and gpu.h as C99. CMake does not verify .cuh
# files; the CUDA samples in the docs compile those as C++17.
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
get_target_property(headers ptl-headers HEADER_SET)
list(FILTER headers EXCLUDE REGEX "[.]cuh$")
set_source_files_properties(${PROJECT_SOURCE_DIR}/source/PTL/gpu.h PROPERTIES LANGUAGE C)

add_library(installed-headers INTERFACE)
target_sources(installed-headers INTERFACE
    FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/source FILES ${headers})
target_link_libraries(installed-headers INTERFACE PTL::ptl)
target_compile_options(installed-headers INTERFACE -Wall -Wextra -Werror -pedantic-errors)
set_target_properties(installed-headers PROPERTIES VERIFY_INTERFACE_HEADER_SETS ON)

add_test(NAME structure.Headers.CompileAloneAsCxx17AndC99
    COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --config $<CONFIG>
        --target installed-headers_verify_interface_header_sets)
set_tests_properties(structure.Headers.CompileAloneAsCxx17AndC99 PROPERTIES RUN_SERIAL ON)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS structure)

# This must be the last directory of tests, so that the script sees all of them.
set_directory_properties(PROPERTIES TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/Guarantees.cmake)
