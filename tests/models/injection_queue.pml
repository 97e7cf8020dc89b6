/* InjectionQueue and ProducerToken. One producer pushes tasks, and the workers pop them, park and
 * close the pool.
 *
 * Properties:
 * - Each task is popped exactly once, from the position at which it was pushed.
 * - No segment is accessed after it has been recycled.
 * - No task remains queued when all workers are parked or the pool is closed.
 *
 * IdleWorkers is reduced to one counter here. parking.pml models it in full. */

#ifndef TASKS
#define TASKS 3
#endif
#ifndef WORKERS
#define WORKERS 2
#endif

#define SLOTS_PER_SEGMENT 2
#define POSITIONS_PER_SEGMENT (SLOTS_PER_SEGMENT + 1)
#define SEGMENTS (TASKS / SLOTS_PER_SEGMENT + 1)

#define TAIL 0
#define NEXT(segment) (1 + (segment) * POSITIONS_PER_SEGMENT)
#define SLOT(segment, slot) (NEXT(segment) + 1 + (slot)) /* Holds the task's position plus 1. */
#define CELLS NEXT(SEGMENTS)
#define THREADS (1 + WORKERS)
#include "tso.pml"

byte head, head_segment;
byte copied_count[SEGMENTS];
byte allocated_mask = 1; /* One bit for each segment. */
bool is_notification_requested = true;

byte unparked_count = WORKERS;
bool is_closed;
bool is_unpark_pending;
byte last_parked; /* The worker that parked last, or 0 after an unpark. It models the park epoch. */

/* Ghost state: only the assertions read it. */
byte popped_count;
int popped_mask;

inline recycle_segment() {
    atomic { copied_count[segment] = 0; allocated_mask = allocated_mask & ~bit_mask(segment) }
}

inline copy_tasks() {
    d_step {
        assert(allocated_mask & bit_mask(segment));
        for (iter : position .. position + count - 1) {
            assert(load(SLOT(segment, iter % POSITIONS_PER_SEGMENT)) == iter + 1);
            assert(!(popped_mask & bit_mask(iter)));
            popped_mask = popped_mask | bit_mask(iter);
            popped_count++
        }
    }
}

#define slot (position % POSITIONS_PER_SEGMENT)
#define includes_last_slot (slot + count == SLOTS_PER_SEGMENT)

/* Sets `found` if it popped at least one task. */
inline try_pop_batch() {
    position = head;
    do
    :: tail = (position >= tail -> load(TAIL) : tail);
        if
        :: position >= tail || slot == SLOTS_PER_SEGMENT -> count = 0; break
        :: else
        fi;
        atomic {
            if /* The batch may have any size that fits in the segment. */
            :: count = 1
            :: tail - position >= 2 && slot == 0 -> count = 2
            fi;
            segment = head_segment
        }
        if /* The compare-and-swap of `head_`. */
        :: atomic { is_drained(self) && head == position -> head = position + count } break
        :: atomic {
               is_drained(self) && head != position -> position = head; count = 0; segment = 0
           }
        fi
    od;
    if
    :: count != 0 ->
        if
        :: includes_last_slot ->
#ifndef WITHOUT_SEGMENT_BEFORE_HEAD
            seq_cst(assert(allocated_mask & bit_mask(segment)); head_segment = load(NEXT(segment)));
            seq_cst(head = position + count + 1)
#else
            seq_cst(head = position + count + 1);
            seq_cst(head_segment = load(NEXT(segment)))
#endif
        :: else
        fi;
        copy_tasks();
#ifndef WITHOUT_COPIED_COUNT
        seq_cst(copied_count[segment] = copied_count[segment] + count;
                found = copied_count[segment] == SLOTS_PER_SEGMENT);
#else
        found = includes_last_slot;
#endif
        if
        :: found -> recycle_segment()
        :: else
        fi
    :: else
    fi;
    atomic { found = count != 0; position = 0; tail = 0; count = 0; segment = 0 }
}

inline has_tasks() {
    position = head;
    atomic { found = position < load(TAIL); position = 0 }
}

inline request_push_notification() { seq_cst(is_notification_requested = true) }

/* Operations of the producer. */

inline allocate_segment() {
    d_step {
        is_drained(self);
        do
        :: allocated_mask & bit_mask(tail_segment) -> tail_segment = (tail_segment + 1) % SEGMENTS
        :: else -> break
        od;
        allocated_mask = allocated_mask | bit_mask(tail_segment)
    }
}

/* Sets `found` if a push notification was requested. */
inline push() {
    atomic { position = producer_tail; segment = tail_segment }
    if
    :: slot == SLOTS_PER_SEGMENT - 1 ->
        allocate_segment(); store(NEXT(segment), tail_segment); producer_tail++
    :: else
    fi;
    store(SLOT(segment, slot), position + 1);
    atomic { producer_tail++; position = 0; segment = 0 }
#ifndef WITHOUT_COMPILER_FENCE
    store(TAIL, producer_tail);
    found = is_notification_requested;
#else
    found = is_notification_requested;
    store(TAIL, producer_tail);
#endif
    if
#if !defined(NO_HEAVY_FENCE) || defined(WITHOUT_EXCHANGE)
    :: !found
#endif
    :: else -> seq_cst(found = is_notification_requested; is_notification_requested = false)
    fi
}

inline run_queue_on_caller() {
    do
    :: has_tasks();
        if
        :: found -> try_pop_batch()
        :: else -> break
        fi
    od
}

inline submit_task() {
    push();
    if
    :: atomic { found && !is_closed -> /* IdleWorkers::notify_work_available */
#ifndef WITHOUT_NOTIFY
           is_unpark_pending = is_unpark_pending || unparked_count == 0;
#endif
           found = false
       }
    :: found && is_closed ->
#ifndef WITHOUT_REQUEST_WHEN_CLOSED
        request_push_notification();
#endif
#ifndef WITHOUT_RUN_ON_CALLER
        run_queue_on_caller()
#endif
    :: !found
    fi
}

active proctype Producer() {
    byte pushed_count, producer_tail, tail_segment, position, tail, count, segment;
    bool found;
    do
    :: pushed_count < TASKS -> submit_task(); pushed_count++
    :: else -> break
    od
}

/* Operations of the workers. */

inline park_worker() {
    seq_cst(unparked_count--; found = unparked_count == 0; last_parked = self);
    if
    :: found -> /* The caller was the last searching worker. */
#ifndef WITHOUT_NOTIFICATION_REQUEST
        request_push_notification();
#endif
#ifndef WITHOUT_FENCE
        heavy_fence();
#endif
#ifndef WITHOUT_RECHECK
        has_tasks();
#else
        found = false;
#endif
        if
        :: found -> is_unpark_pending = true
        :: atomic {
               !found && unparked_count == 0 && !is_unpark_pending && last_parked == self ->
               is_closed = true
           }
        :: !found /* The pool is not draining, so it stays open. */
        fi
    :: else
    fi;
end_parked:
    atomic {
        is_unpark_pending && !is_closed ->
        is_unpark_pending = false; unparked_count++; found = false; last_parked = 0
    }
}

active [WORKERS] proctype Worker() {
    byte position, tail, count, segment;
    bool found;
    do
    :: try_pop_batch();
        if
        :: found -> found = false
        :: else -> park_worker()
        fi
    od
}

active proctype FinalStateCheck() {
    timeout; /* No thread can run, and all store buffers are empty. */
    assert(popped_count == TASKS)
}
