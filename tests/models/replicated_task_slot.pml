/* ReplicatedTaskSlot, as ParallelLoop uses it. Each caller runs one loop, and the workers claim
 * copies of its helper task.
 *
 * Properties:
 * - Each copy is claimed or retracted exactly once.
 * - A task is read only during the lifetime of its loop.
 * - `try_claim_if` claims the same task that its predicate accepted. */

#ifndef CALLERS
#define CALLERS 2
#endif
#ifndef WORKERS
#define WORKERS 2
#endif
#ifndef COPIES
#define COPIES 2
#endif

#define IS_ACQUIRED 0
#define INSPECTION_LOCK 1
#define TASK 2 /* Holds the index of the caller that published the task. */
#define CELLS 3
#define THREADS (CALLERS + WORKERS)
#include "tso.pml"

short unclaimed_count;
byte pending_count[CALLERS]; /* The incomplete tasks in the group of each loop. */

/* Ghost state: only the assertions read it. */
bool is_loop_alive[CALLERS];

#define has_tasks (unclaimed_count > 0)

/* Operations of the thread that acquires the slot. */

inline acquire_slot() {
#ifndef WITHOUT_EXCHANGE_IN_ACQUIRE
    lock(IS_ACQUIRED) /* A caller that fails to acquire the slot does not use it, so this blocks. */
#else
    !load(IS_ACQUIRED);
    seq_cst(memory[IS_ACQUIRED] = true)
#endif
}

inline publish_copies() {
    atomic { is_loop_alive[self] = true; pending_count[self] = COPIES }
#ifndef WITHOUT_TASK_BEFORE_COUNT
    store(TASK, self);
    seq_cst(unclaimed_count = COPIES)
#else
    seq_cst(unclaimed_count = COPIES);
    store(TASK, self)
#endif
}

inline retract_copies() {
    if
    :: has_tasks ->
#ifndef WITHOUT_EXCHANGE_IN_RETRACT
        seq_cst(retracted_count = (has_tasks -> unclaimed_count : 0); unclaimed_count = 0)
#else
        retracted_count = (has_tasks -> unclaimed_count : 0);
        seq_cst(unclaimed_count = 0)
#endif
    :: else
    fi
}

inline complete_tasks(loop, count) {
    seq_cst(assert(pending_count[loop] >= count); pending_count[loop] = pending_count[loop] - count)
}

inline release_slot() {
#ifndef WITHOUT_LOCK_IN_RELEASE
    lock(INSPECTION_LOCK);
    store(IS_ACQUIRED, false);
    unlock(INSPECTION_LOCK)
#else
    store(IS_ACQUIRED, false)
#endif
}

active [CALLERS] proctype Caller() {
    byte retracted_count;
    acquire_slot();
    publish_copies();
    retract_copies();
    complete_tasks(self, retracted_count);
    retracted_count = 0;
#ifndef WITHOUT_WAIT_BEFORE_RELEASE
    pending_count[self] == 0;
#endif
    release_slot();
    pending_count[self] == 0;
    is_loop_alive[self] = false
}

/* Operations of the workers. */

inline try_claim_copy() {
    seq_cst(found = has_tasks; unclaimed_count--);
    task = (found -> load(TASK) : 0)
}

inline try_claim_if() {
    lock(INSPECTION_LOCK); /* The code uses try_lock. A failure is equivalent to a later call. */
    if
#ifndef WITHOUT_RECHECK
    :: !has_tasks
#endif
    :: else ->
        inspected_task = load(TASK);
        assert(is_loop_alive[inspected_task]); /* The predicate dereferences the task's group. */
        if
        :: try_claim_copy(); assert(!found || task == inspected_task)
        :: true /* The predicate rejects the task. */
        fi
    fi;
    unlock(INSPECTION_LOCK)
}

active [WORKERS] proctype Worker() {
    byte task, inspected_task;
    bool found;
end:
    do
    :: has_tasks ->
        if
        :: true -> try_claim_copy()
        :: true -> try_claim_if()
        fi;
        if
        :: found -> assert(is_loop_alive[task]); complete_tasks(task, 1)
        :: else
        fi;
        atomic { task = 0; inspected_task = 0; found = false }
    od
}
