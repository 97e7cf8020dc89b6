/* DequeOwnerEnd and SplitDeque. One owner and THIEVES thieves run an unbounded sequence of
 * operations in any order.
 *
 * Properties:
 * - Each task is removed exactly once.
 * - A forced publish makes all tasks public while the owner does not handle publish requests.
 * - After a worker has requested a publish, run the heavy fence and found the deque empty, the
 *   deque holds no task until the owner has called `notify_work_available`. */

#ifndef TASKS
#define TASKS 2
#endif
#ifndef THIEVES
#define THIEVES 1
#endif

#define LOCK 0
#define TAIL 1
#define SPLIT 2
#define HEAD 3
#define SLOT 4 /* The first slot. Each slot holds the bit mask of its task. */
#define CELLS (SLOT + TASKS + 1)
#define THREADS (1 + THIEVES)
#include "tso.pml"

#define BASE 1
#define PUBLISH_ON_POP 99
#define PUBLISH_REQUESTED 100
#define FORCED_PUBLISH_ACTIVE 101
byte boundary = PUBLISH_REQUESTED; /* `private_boundary_`: a slot index or one of those three. */

#define tail load(TAIL)
#define split load(SPLIT)
#define head load(HEAD)

/* Ghost state: it has no counterpart in the code. */
byte pushed_count, removed_mask;
bool is_initialized, is_owner_blocked;
mtype = { active_state, rechecking_state, parked_state };
mtype last_searcher = active_state;
#define are_all_removed (removed_mask == bit_mask(pushed_count) - 1)

#define get_task(slot) load(SLOT + slot)
#define remove_task(slot) \
    atomic { \
        assert(get_task(slot) && !(removed_mask & get_task(slot))); \
        removed_mask = removed_mask | get_task(slot) \
    }

inline notify_work_available() {
#ifndef WITHOUT_NOTIFY
    last_searcher = active_state
#else
    skip
#endif
}

/* Operations of the owner. */

inline store_tail_and_load_boundary(delta) {
#ifndef WITHOUT_COMPILER_FENCE
    store(TAIL, tail + delta);
    loaded_boundary = boundary
#else
    loaded_boundary = boundary;
    store(TAIL, tail + delta)
#endif
}

inline try_pop() {
    store_tail_and_load_boundary(-1);
    is_private = tail >= loaded_boundary
}

inline undo_pop() { store_tail_and_load_boundary(1) }

#define should_publish (loaded_boundary >= PUBLISH_REQUESTED)

inline publish_tasks() {
    if
    :: tail == head
    :: else ->
        seq_cst(memory[SPLIT] = tail);
#if !defined(NO_HEAVY_FENCE) || defined(WITHOUT_ALWAYS_PUBLIC)
        if /* `compute_boundary_after_publish` may return either value. */
        :: seq_cst(boundary = (boundary == FORCED_PUBLISH_ACTIVE -> FORCED_PUBLISH_ACTIVE : tail))
        :: seq_cst(boundary =
                   (boundary == FORCED_PUBLISH_ACTIVE -> FORCED_PUBLISH_ACTIVE : PUBLISH_ON_POP))
        fi;
#endif
        notify_work_available()
    fi
}

inline push_task() {
    atomic { store(SLOT + tail, bit_mask(pushed_count)); pushed_count++ }
    store_tail_and_load_boundary(1);
    if
#ifndef WITHOUT_PUBLISH_AFTER_PUSH
    :: should_publish -> publish_tasks()
#endif
    :: else
    fi
}

/* One iteration of the loop in GroupState::run_local_tasks. */
inline run_local_task() {
    try_pop();
    if
    :: is_private -> remove_task(tail)
    :: true -> /* The task is public, or belongs to another group. */
        undo_pop();
        if
#ifndef WITHOUT_PUBLISH_AFTER_UNDO
        :: should_publish -> publish_tasks()
#endif
        :: else
        fi
    fi
}

inline update_split_and_unlock() {
    if
    :: tail == head -> store(TAIL, BASE); store(HEAD, BASE); store(SPLIT, BASE)
    :: else
    fi;
    loaded_boundary = (boundary == PUBLISH_ON_POP -> PUBLISH_REQUESTED : boundary);
    if
    :: loaded_boundary != PUBLISH_REQUESTED ->
        if
        :: split >= tail -> store(SPLIT, head + (tail - head) / 2)
        :: else
        fi;
#ifndef WITHOUT_EXCHANGE_IN_UPDATE_SPLIT
        seq_cst(if
                :: boundary == loaded_boundary -> boundary = split
                :: else -> loaded_boundary = PUBLISH_REQUESTED
                fi)
#else
        seq_cst(boundary = split)
#endif
    :: else
    fi;
    if
    :: loaded_boundary != PUBLISH_REQUESTED -> unlock(LOCK)
    :: else ->
#ifndef WITHOUT_SPLIT_BEFORE_UNLOCK
        store(SPLIT, tail);
#endif
        unlock(LOCK);
#ifndef WITHOUT_PUBLISH_IN_UPDATE_SPLIT
        publish_tasks()
#endif
    fi
}

/* The locked part of `try_pop_if`. The predicate may accept any one task, or none. */
inline try_pop_locked() {
    atomic {
        lock(LOCK);
        index = tail;
        do
        :: index > head -> index--
        :: break
        od
    }
    if
    :: index < tail ->
        remove_task(index);
        do
        :: index + 1 < tail -> store(SLOT + index, get_task(index + 1)); index++
        :: else -> break
        od;
        store(TAIL, tail - 1)
    :: else -> assert(tail > head || are_all_removed)
    fi;
    index = 0;
    update_split_and_unlock()
}

inline try_pop_if() {
    if
    :: tail == head && tail == BASE -> assert(are_all_removed)
    :: else ->
        try_pop();
        if
        :: is_private -> remove_task(tail)
        :: true -> /* The task is public, or the predicate rejects it. */
            undo_pop();
            if
#ifndef WITHOUT_PUBLISH_IN_POP_IF
            :: should_publish && is_private -> publish_tasks()
#endif
            :: else
            fi;
            if
            :: is_private /* A scan depth of 1 returns here. */
            :: true -> loaded_boundary = 0; is_private = false; try_pop_locked()
            fi
        fi
    fi
}

active proctype Owner() {
    byte loaded_boundary, index;
    bool is_private;
    atomic { memory[TAIL] = BASE; memory[SPLIT] = BASE; memory[HEAD] = BASE; is_initialized = true }
    do
    :: if /* Without `true`, a leading `else` in an inline would apply to this selection too. */
       :: pushed_count < TASKS -> push_task()
       :: true -> run_local_task()
       :: true -> try_pop_if()
       :: true -> publish_tasks()
       :: seq_cst(is_owner_blocked = true); break
       fi;
       atomic {
           assert(last_searcher != parked_state || are_all_removed);
           loaded_boundary = 0; is_private = false
       }
    od
}

/* Operations of the thieves. */

inline request_publish() {
    if
    :: boundary >= PUBLISH_REQUESTED
    :: else -> seq_cst(boundary = (boundary < PUBLISH_REQUESTED -> PUBLISH_REQUESTED : boundary))
    fi
}

/* The code's check before the lock only selects between this and `request_publish`. The model
 * omits the check, and lets a thief do either. */
inline try_steal() {
    lock(LOCK);
    atomic {
        assert(head <= split);
        index = head;
        do
        :: index < split -> index++ /* The predicate rejects the task. */
        :: break
        od;
        found = index < split
    }
    if
    :: found ->
        remove_task(index);
        do
        :: index > head -> store(SLOT + index, get_task(index - 1)); index--
        :: else -> break
        od;
        store(HEAD, head + 1)
    :: else
    fi;
    unlock(LOCK)
}

inline has_private_tasks() {
    index = tail;
    atomic { found = index > split; index = 0 }
}

/* Sets `found` if the caller now holds the lock and must call `finish_forced_publish`. */
inline begin_forced_publish() {
#if defined(NO_HEAVY_FENCE) && !defined(WITHOUT_ALWAYS_PUBLIC)
    found = false
#else
    if
    :: boundary >= PUBLISH_REQUESTED -> has_private_tasks()
    :: else -> found = false
    fi;
    if
    :: found ->
        lock(LOCK);
        has_private_tasks();
#ifndef WITHOUT_FORCED_PUBLISH_MARK
        seq_cst(found = found && boundary == PUBLISH_REQUESTED;
                boundary = (found -> FORCED_PUBLISH_ACTIVE : boundary));
#else
        found = found && boundary == PUBLISH_REQUESTED;
#endif
        if
        :: found
        :: else -> unlock(LOCK)
        fi
    :: else
    fi
#endif
}

inline finish_forced_publish() {
    index = tail;
#ifndef WITHOUT_MONOTONIC_SPLIT
    seq_cst(memory[SPLIT] = (split < index -> index : split); index = 0);
#else
    seq_cst(memory[SPLIT] = index; index = 0);
#endif
    seq_cst(boundary = PUBLISH_REQUESTED);
    unlock(LOCK)
}

inline force_publish_all() {
    begin_forced_publish();
    if
    :: found ->
#ifndef WITHOUT_FENCE_IN_FORCED_PUBLISH
        heavy_fence();
#endif
        finish_forced_publish()
    :: else
    fi
}

/* The part of `park_worker` that concerns the deque. parking.pml models the remainder. */
inline recheck_and_park() {
    seq_cst(last_searcher = rechecking_state);
    request_publish();
#ifndef WITHOUT_FENCE_BEFORE_RECHECK
    heavy_fence();
#endif
    lock(LOCK);
    last_searcher =
        (last_searcher == rechecking_state && tail <= head -> parked_state : active_state);
    unlock(LOCK);
end_parked:
    last_searcher == active_state
}

active [THIEVES] proctype Thief() {
    byte index;
    bool found;
    is_initialized;
    do
    :: if
       :: true -> try_steal()
       :: true -> request_publish()
       :: true -> force_publish_all()
       :: self == 1 -> recheck_and_park()
       :: is_owner_blocked -> request_publish(); force_publish_all(); assert(split == tail)
       fi;
       atomic { index = 0; found = false }
    od
}
