# The basic examples verify their own results.
get_directory_property(basic_examples
    DIRECTORY ${PROJECT_SOURCE_DIR}/examples/basic BUILDSYSTEM_TARGETS)
foreach(example IN LISTS basic_examples)
    add_test(NAME examples.${example} COMMAND ${example})
    set_tests_properties(examples.${example} PROPERTIES LABELS integration TIMEOUT 45)
endforeach()

# Tests `program`, if it is built, with the script `name`.sh. Further arguments are test properties.
function(ptl_add_example_script name program)
    if(TARGET ${program})
        add_test(NAME examples.${name}
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:${program}>)
        set_tests_properties(examples.${name} PROPERTIES
            LABELS integration TIMEOUT 120 SKIP_RETURN_CODE ${skip_status} ${ARGN})
    endif()
endfunction()

ptl_add_example_script(gpu_tasking gpu_tasking LABELS gpu RESOURCE_LOCK gpu)
ptl_add_example_script(mpi_sum mpi_sum RESOURCE_LOCK gpu)
ptl_add_example_script(tomography tomography)
ptl_add_example_script(tomography_on_gpu tomography LABELS gpu RESOURCE_LOCK gpu)

if(TARGET gpu_libraries)
    add_test(NAME examples.gpu_libraries COMMAND gpu_libraries)
    set_tests_properties(examples.gpu_libraries PROPERTIES
        LABELS gpu RESOURCE_LOCK gpu SKIP_REGULAR_EXPRESSION "no GPU")
endif()
