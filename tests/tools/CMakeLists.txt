add_test(NAME tools.ptl-info COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ptl-info.sh $<TARGET_FILE:ptl-info>)
set_tests_properties(tools.ptl-info PROPERTIES LABELS integration)

find_package(Python3 3.11 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
    add_test(NAME tools.benchmark-report
        COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_benchmark_report.py)
    set_tests_properties(tools.benchmark-report PROPERTIES LABELS integration)
endif()
