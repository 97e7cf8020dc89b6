# Functions that declare test programs.

include(GoogleTest)

set(skip_status 77)  # The exit status of a test program or script that skips.

# ptl_add_test_library(name STATIC|OBJECT source...)
# Adds a library of test code that several programs link.
function(ptl_add_test_library name)
    add_library(${name} ${ARGN})
    target_link_libraries(${name} PUBLIC test-harness)
    ptl_enable_warnings(${name})
endfunction()

# ptl_add_tests_without_heavy_fence(name label [argument...])
# Runs the program test-<name> once more, in one process that may not use the heavy fence.
function(ptl_add_tests_without_heavy_fence name label)
    add_test(NAME ${name}-without-heavy-fence COMMAND test-${name} --gtest_brief=1 ${ARGN})
    set_tests_properties(${name}-without-heavy-fence PROPERTIES
        ENVIRONMENT PTL_TEST_DISABLE_HEAVY_FENCE=1 SKIP_RETURN_CODE ${skip_status} LABELS ${label}
        TIMEOUT 600 COST 100)  # The cost makes these long tests start first.
endfunction()

# ptl_add_tests(name unit|integration|stress|gpu [ALSO_ON_TBB] [ALSO_WITHOUT_HEAVY_FENCE]
#               [SOURCES ...] [LIBRARIES ...] [PROPERTIES ...])
# Adds the GoogleTest program test-<name>, and runs each of its tests in a process of its own, as
# "<name>.Suite.Test" and, with ALSO_ON_TBB, as "<name>-on-tbb.Suite.Test". The second argument is
# the CTest label. Unit tests link ptl-internal, so they can call any function of the core.
function(ptl_add_tests name label)
    cmake_parse_arguments(PARSE_ARGV 2 arg
        "ALSO_ON_TBB;ALSO_WITHOUT_HEAVY_FENCE" "" "SOURCES;LIBRARIES;PROPERTIES")
    add_executable(test-${name} ${arg_SOURCES})
    target_link_libraries(test-${name} PRIVATE
        test-harness ${arg_LIBRARIES} $<IF:$<STREQUAL:${label},unit>,ptl-internal,PTL::ptl>)
    set_target_properties(test-${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    ptl_enable_warnings(test-${name})

    set(settings NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
        PROPERTIES TIMEOUT 45 LABELS ${label} ${arg_PROPERTIES})
    if(label STREQUAL "gpu")
        list(APPEND settings RESOURCE_LOCK gpu)  # Some tests allocate most of the device's memory.
    endif()
    gtest_discover_tests(test-${name} TEST_PREFIX ${name}. ${settings})
    if(arg_ALSO_ON_TBB AND PTL_USE_TBB)
        gtest_discover_tests(test-${name} TEST_PREFIX ${name}-on-tbb. ${settings}
            ENVIRONMENT PTL_TEST_TBB=1)
    endif()
    if(arg_ALSO_WITHOUT_HEAVY_FENCE)
        ptl_add_tests_without_heavy_fence(${name} ${label})
    endif()
endfunction()
