# Labels the tests of each guarantee in docs/guarantees.md. CTest runs this script after it has
# discovered the GoogleTest tests, whose names are then in the variables test-<program>_TESTS.

get_cmake_property(test_lists VARIABLES)
list(FILTER test_lists INCLUDE REGEX "^test-.*_TESTS$")
foreach(test_list IN LISTS test_lists)
    list(APPEND all_tests ${${test_list}})
endforeach()

# Adds the label guarantee-<number> to the tests that match any of the remaining arguments. Those
# are regular expressions for the start of "Suite.Test". One that matches nothing adds a failing test.
function(label_guarantee number)
    foreach(pattern IN LISTS ARGN)
        set(tests ${all_tests})
        list(FILTER tests INCLUDE REGEX "[./]${pattern}")
        if(tests)
            set_tests_properties(${tests} PROPERTIES LABELS guarantee-${number})
        else()
            add_test("structure.Guarantees.PatternMatchesTest/${pattern}" false)
        endif()
    endforeach()
endfunction()

label_guarantee(1 Progress.EachTaskRunsOnce TaskSubmission.TasksRunAfter PoolShutdown
    CrossPoolShutdown ThreadPool.ResizeLosesNoTask GraphRun.CompletesBeforeDestructor)
label_guarantee(2 Stealing[.] Progress.EachBlockingTask Progress.NoWakeupIsLost Progress.Respawning
    TaskSubmission.NeverRunsTaskInline [A-Za-z]+.RunsBlocking)
label_guarantee(3 Progress.TasksRunOnly Footprint.WaitingThreads)
label_guarantee(4 Waiting[.] DeadlockDetection ParallelFor.Is.*Helped GraphRun.OnlyWorker
    GraphRun.Deadlock Pipeline.*DeadlockError [A-Za-z]+.SingleWaitingWorker)
label_guarantee(5 Fold[.] .*BitwiseIdentical ParallelSort.OrdersEqualElements)
label_guarantee(6 ExceptionHandling ParallelFor.StopsAndRethrows ReduceScan.Rethrows
    Pipeline.CompletesEarlierItems GraphRun.RethrowsFirst)
label_guarantee(7 ConcurrentGroupAccess Waiting.JoinsGroupsInAnyOrder TaskGroups.WaitInDestructor)
label_guarantee(8 Footprint[.] SmallObjectCache[.])
label_guarantee(9 Fork[.] Exit[.] GpuProcess[.])
label_guarantee(10 GpuOrdering.ItemsWaitForEarlierWork [A-Za-z]*Buffer.IsNotReused)
label_guarantee(11 GpuError[.] GpuProcess[.])
