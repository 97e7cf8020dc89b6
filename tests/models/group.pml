/* GroupState, GroupWait and the wait table. The owner spawns tasks and waits, workers run the
 * tasks, and remote waiters are other threads that wait for the group.
 *
 * Properties:
 * - A wait returns only after the tasks that were queued before it, and their children, complete.
 * - Every wait returns.
 * - No thread accesses the group after all waits have returned. */

#ifndef ROOTS
#define ROOTS 1 /* The number of tasks that the owner spawns. */
#endif
#ifndef CHILDREN
#define CHILDREN 0 /* The number of root tasks that may spawn a task or return a future. */
#endif
#ifndef WORKERS
#define WORKERS 1
#endif
#ifndef REMOTE_WAITERS
#define REMOTE_WAITERS 1
#endif
/* With -DEXTERNAL_OWNER the owner is an external thread, which runs no tasks. */

#define TASKS (ROOTS + CHILDREN) /* The child of task t is task ROOTS + t. */
#define OWNER 0
#define WAITERS (1 + REMOTE_WAITERS)

#define OWNER_COUNT 0
#define LOCATION 1 /* One cell for each task: the queue that it was pushed to, or 0. */
#define CELLS (LOCATION + TASKS)
#define THREADS (WAITERS + WORKERS)
#include "tso.pml"

#define OWNER_DEQUE 1
#define REMOTE_QUEUE 2
byte claimed_mask;
#define is_queued(task) (load(LOCATION + task) && !(claimed_mask & bit_mask(task)))

byte non_owner_count, completed_count, flags;
#define OTHER_FLAG 1 /* `remote_tasks_flag` or `cold_state_flag`. */
#define REMOTE_WAITER_FLAG 2
#define FENCED_FLAG 4

#define UNREGISTERED 255
#define ANY_COUNT 254
byte registration[WAITERS] = UNREGISTERED; /* The threshold of each waiter in the wait table. */
bool is_event_set[WAITERS];

/* Ghost state: it has no counterpart in the code. */
byte incomplete_mask;
byte waiter_count = WAITERS;
#define has_queued_tasks (incomplete_mask & ~claimed_mask)
#define access_group assert(waiter_count != 0)

#ifdef EXTERNAL_OWNER
#define is_owning_worker false
#else
#define is_owning_worker (self == OWNER)
#endif

/* The wait table. */

/* Wakes the waiters whose threshold is at most `count`. The code wakes them one at a time. */
inline notify_waiters(count) {
    d_step { /* The code reads the bucket's minimum threshold without the lock. */
        for (iter : 0 .. WAITERS - 1) { found = found || registration[iter] <= count }
    }
    if
    :: found ->
        d_step {
            is_drained(self);
            for (iter : 0 .. WAITERS - 1) {
                if
                :: registration[iter] <= count ->
                    registration[iter] = UNREGISTERED; is_event_set[iter] = true
                :: else
                fi
            }
            found = false
        }
    :: else
    fi
}

/* The counters. */

inline set_flag(flag) {
    if
    :: flags & flag
    :: else -> seq_cst(access_group; flags = flags | flag)
    fi
}

inline add_to_owner_count(delta) { store(OWNER_COUNT, load(OWNER_COUNT) + delta) }

inline add_non_owner_task_count() {
    if
    :: buffered_count != 0 -> buffered_count-- /* CompletionBuffer::try_offset_completion */
    :: else -> seq_cst(access_group; non_owner_count++)
    fi
}

inline flush_completion_count() {
    if
    :: buffered_count != 0 ->
        seq_cst(access_group; completed_count = completed_count + buffered_count;
                sum = completed_count; buffered_count = 0);
#ifdef WITHOUT_NOTIFY_BY_ADDRESS
        access_group; /* Models a list of waiters that is stored in the group. */
#endif
#ifndef WITHOUT_NOTIFY_ON_COMPLETION
        notify_waiters(sum);
#endif
        sum = 0
    :: else
    fi
}

inline get_submitted_count() {
#ifndef WITHOUT_OWNER_COUNT_FIRST
    sum = load(OWNER_COUNT);
    sum = sum + non_owner_count
#else
    sum = non_owner_count;
    sum = sum + load(OWNER_COUNT)
#endif
}

inline is_satisfied() {
#ifndef WITHOUT_COMPLETED_COUNT_FIRST
    loaded = completed_count;
    get_submitted_count();
#else
    get_submitted_count();
    loaded = completed_count;
#endif
    atomic { assert(sum >= loaded); is_done = sum == loaded; sum = 0; loaded = 0 }
}

/* The tasks. */

inline enqueue_task(id, queue) {
    atomic { store(LOCATION + id, queue); incomplete_mask = incomplete_mask | bit_mask(id) }
}

inline spawn_task(id) {
    if
    :: is_owning_worker -> add_to_owner_count(1); enqueue_task(id, OWNER_DEQUE)
    :: self == OWNER && !is_owning_worker ->
        add_to_owner_count(1); set_flag(OTHER_FLAG); enqueue_task(id, REMOTE_QUEUE)
    :: else -> set_flag(OTHER_FLAG); add_non_owner_task_count(); enqueue_task(id, REMOTE_QUEUE)
    fi
}

/* Every thread, including the owner, counts a returned future in `non_owner_count`. */
inline add_dynamic_dependency(id) {
#ifndef WITHOUT_FLAG_ON_DYNAMIC_DEPENDENCY
    set_flag(OTHER_FLAG);
#endif
    add_non_owner_task_count();
    enqueue_task(id, REMOTE_QUEUE)
}

/* Sets `task` to a queued task that satisfies `condition`, or to TASKS. This is one atomic step,
 * because split_deque.pml checks that each task is removed once. */
#define try_claim_task(condition) \
    atomic { \
        do \
        :: task < TASKS && is_queued(task) && condition -> \
            claimed_mask = claimed_mask | bit_mask(task); break \
        :: task < TASKS -> task++ \
        :: else -> break \
        od \
    }

inline run_task() {
    if
    :: task < CHILDREN -> spawn_task(ROOTS + task)
    :: task < CHILDREN -> add_dynamic_dependency(ROOTS + task)
    :: true
    fi;
    atomic { access_group; incomplete_mask = incomplete_mask & ~bit_mask(task); task = 0 }
}

/* Runs any number of queued tasks as a worker does, and then flushes their completions. */
inline run_queued_tasks() {
    do
    :: try_claim_task(true);
        if
        :: task < TASKS -> run_task(); buffered_count++
        :: else -> task = 0; break
        fi
    od;
    flush_completion_count()
}

/* The slow path of a wait. */

inline prepare_sleep_threshold() {
    if
#ifndef EXTERNAL_OWNER
#ifndef WITHOUT_FENCED_FLAG
    :: self != OWNER && !(flags & FENCED_FLAG) ->
#else
    :: self != OWNER && !(flags & REMOTE_WAITER_FLAG) ->
#endif
#ifndef WITHOUT_REMOTE_WAITER_FLAG
        set_flag(REMOTE_WAITER_FLAG);
#endif
#ifndef WITHOUT_FENCE
        heavy_fence();
#endif
        set_flag(FENCED_FLAG)
#endif
    :: else
    fi;
    get_submitted_count()
}

inline sleep_until_notified() {
    prepare_sleep_threshold();
    seq_cst(threshold = sum; registration[self] = sum; sum = 0);
#ifndef WITHOUT_THRESHOLD_RECHECK
    get_submitted_count(); /* The second `prepare_sleep_threshold`, which sets no flag. */
#else
    sum = threshold;
#endif
    if
    :: sum >= threshold ->
        sum = 0; threshold = 0;
#ifndef WITHOUT_RECHECK
        is_satisfied();
#endif
        is_done || is_event_set[self]
    :: else
    fi;
    seq_cst(registration[self] = UNREGISTERED; is_event_set[self] = false;
            sum = 0; threshold = 0; is_done = false)
}

inline notify_remote_waiters() {
    if
#ifndef WITHOUT_NOTIFY_BY_OWNER
    :: is_owning_worker && (flags & REMOTE_WAITER_FLAG) ->
#ifndef WITHOUT_FENCE_BEFORE_NOTIFY
        seq_cst(skip);
#endif
        notify_waiters(ANY_COUNT)
#endif
    :: else
    fi
}

inline wait_slow_path() {
    notify_remote_waiters();
    do
    :: is_satisfied();
        if
        :: is_done -> break
        :: !is_done && is_owning_worker && has_queued_tasks -> run_queued_tasks()
        :: !is_done && !(is_owning_worker && has_queued_tasks) -> sleep_until_notified()
        fi
    od
}

/* The fast paths of a wait. */

inline is_empty_and_unflagged() {
    sum = load(OWNER_COUNT);
    atomic { is_done = sum == 0 && flags == 0; sum = 0 }
}

/* Without the heavy fence all tasks of a deque are public, so `try_pop` always fails. */
#if defined(NO_HEAVY_FENCE) && !defined(WITHOUT_ALWAYS_PUBLIC)
#define can_pop false
#else
#define can_pop (load(LOCATION + task) == OWNER_DEQUE)
#endif

inline run_local_tasks() {
    loaded = flags;
    do
    :: loaded != 0 -> loaded = 0; break
    :: loaded == 0 && load(OWNER_COUNT) == 0 -> is_done = true; break
    :: else ->
        try_claim_task(can_pop);
        if
        :: task < TASKS -> run_task()
        :: else -> task = 0; break
        fi;
#ifndef WITHOUT_COMPILER_FENCE
        add_to_owner_count(-1);
        loaded = flags
#else
        loaded = flags;
        add_to_owner_count(-1)
#endif
    od
}

inline wait_for_group() {
    d_step { /* Records the tasks that this wait must cover. */
        for (iter : 0 .. ROOTS - 1) {
            awaited_mask = awaited_mask |
                (load(LOCATION + iter) -> bit_mask(iter) | bit_mask(ROOTS + iter) : 0)
        }
    }
    if
    :: is_owning_worker -> run_local_tasks()
    :: else -> is_empty_and_unflagged()
    fi;
    if
    :: is_done
    :: else -> wait_slow_path()
    fi;
    atomic { assert((incomplete_mask & awaited_mask) == 0); awaited_mask = 0; waiter_count-- }
}

/* An inline returns a count in `sum`, and whether the group is complete in `is_done`. */
#define LOCALS byte task, buffered_count, sum, loaded, threshold, awaited_mask; bool found, is_done

active proctype Owner() {
    LOCALS;
    do
    :: task < ROOTS -> spawn_task(task); task++
    :: else -> task = 0; break
    od;
    wait_for_group()
}

#if REMOTE_WAITERS > 0
active [REMOTE_WAITERS] proctype RemoteWaiter() {
    LOCALS;
    wait_for_group()
}
#endif

#if WORKERS > 0
active [WORKERS] proctype Worker() {
    LOCALS;
end:
    do
    :: has_queued_tasks -> run_queued_tasks()
    od
}
#endif
