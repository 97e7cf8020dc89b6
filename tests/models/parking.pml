/* IdleWorkers and the worker loop, with one thread that submits tasks and one that shrinks or
 * stops the pool.
 *
 * Properties:
 * - No task remains queued while a worker is parked, even if the running tasks never return.
 * - A draining pool closes.
 * - A pool does not close while it has an accepted task or a pending continuation.
 *
 * Each queue is reduced to two counters and a flag here. split_deque.pml and injection_queue.pml
 * check that the real queues have the same contract: a task is visible after a notification
 * request and the heavy fence, or else its producer calls `notify_work_available`. */

#ifndef WORKERS
#define WORKERS 2
#endif
#ifndef SUBMITTED
#define SUBMITTED 1 /* The number of tasks that the external thread submits. */
#endif
#ifndef SPAWNED
#define SPAWNED 0 /* The number of tasks that running tasks may spawn. */
#endif
/* -DDRAIN stops the pool, -DCONTINUATION makes the last submitted task a pending continuation, and
 * -DSHRINK requests that worker 0 stop. */

#define INJECTION_QUEUE WORKERS /* The index of a queue is the index of its producer thread. */
#define CELLS (WORKERS + 1)     /* One cell for each queue: the number of tasks pushed to it. */
/* Deques that stay empty are not scanned, because that would only add states. */
#define FIRST_QUEUE (SPAWNED > 0 -> 0 : INJECTION_QUEUE)
#define THREADS (WORKERS + 2)
#include "tso.pml"

byte popped_count[CELLS];
bool is_notification_requested[CELLS] = true;
#define has_task(queue) (load(queue) > popped_count[queue])

byte searching_count, parked_count; /* In the code, these two and `is_closed` are one atomic. */
bool is_closed, is_draining, is_stop_requested;
byte worker_count = WORKERS;
#ifdef CONTINUATION
bool has_pending_continuation = true;
#else
bool has_pending_continuation = false;
#endif

#define NO_WORKER 255
byte stack_position[WORKERS]; /* The 1-based position in the parked stack, or 0 if not parked. */
byte epoch_owner = NO_WORKER; /* The last searcher, until the park epoch changes. */

/* Ghost state: it has no counterpart in the code. */
byte spawned_count, blocked_count;

/* IdleWorkers. Each of its critical sections is one atomic step. */

hidden byte unparked_position;
inline unpark_locked(position) {
    d_step {
        unparked_position = position;
        for (iter : 0 .. WORKERS - 1) {
            stack_position[iter] =
                (stack_position[iter] == unparked_position -> 0 :
                 stack_position[iter] - (stack_position[iter] > unparked_position))
        }
        parked_count--; searching_count++; epoch_owner = NO_WORKER
    }
}

#define can_skip_unpark (is_closed || searching_count != 0 || parked_count == 0)

/* Sets `is_rejected` if the pool is closed. */
inline ensure_searcher() {
    if
    :: atomic { can_skip_unpark -> is_rejected = is_closed }
    :: !can_skip_unpark ->
        seq_cst(is_rejected = is_closed;
                if :: can_skip_unpark :: else -> unpark_locked(parked_count) fi)
    fi
}

inline notify_work_available() {
#ifndef WITHOUT_NOTIFY
    ensure_searcher()
#else
    is_rejected = is_closed
#endif
}

#define unpark_worker(worker) \
    seq_cst(if \
            :: stack_position[worker] != 0 -> \
                unparked_position = stack_position[worker]; unpark_locked(unparked_position) \
            :: else \
            fi)

inline stop_searching() {
#ifndef WITHOUT_UNPARK_BY_LAST_SEARCHER
    if
    :: atomic { is_drained(self) && searching_count == 1 && parked_count != 0 -> searching_count-- }
        ensure_searcher()
    :: atomic {
           is_drained(self) && (searching_count != 1 || parked_count == 0) -> searching_count--
       }
    fi
#else
    seq_cst(searching_count--)
#endif
}

inline prepare_park() {
    seq_cst(
        if
        :: is_closed -> was_last_searcher = false
        :: else ->
            was_last_searcher = searching_count == 1;
            searching_count--; parked_count++; stack_position[self] = parked_count;
            epoch_owner = (was_last_searcher -> self : NO_WORKER)
        fi)
}

inline close_if_all_parked() {
    atomic {
        is_drained(self);
        if
#ifndef WITHOUT_PARK_EPOCH
        :: epoch_owner != self
#endif
#ifndef WITHOUT_WORKER_COUNT
        :: parked_count != worker_count
#endif
        :: else -> is_closed = true; has_closed_pool = true
        fi
    }
    do
#ifndef WITHOUT_UNPARK_ON_CLOSE
    :: atomic { has_closed_pool && parked_count != 0 -> unpark_locked(parked_count) }
#endif
    :: else -> break
    od
}

/* The queues. */

/* Pushes a task to the caller's queue. Sets `is_rejected` if the pool is closed. */
inline push() {
    store(self, load(self) + 1);
    if
#ifndef NO_HEAVY_FENCE
    :: !is_notification_requested[self]
    :: is_notification_requested[self] ->
        seq_cst(is_notification_requested[self] = false); notify_work_available()
#else
    /* Without the heavy fence, the request on a deque is never cleared. */
    :: seq_cst(found = is_notification_requested[self];
               is_notification_requested[self] = (self != INJECTION_QUEUE));
        if
        :: found -> found = false; notify_work_available()
        :: else
        fi
#endif
    fi
}

inline try_pop(source) {
    atomic {
        found = has_task(source);
        popped_count[source] = popped_count[source] + found
    }
}

/* Scans the queues one at a time, so it misses a task that is pushed to a queue already scanned. */
inline try_find_remote_task() {
    found = false;
    do
    :: !found && queue < CELLS -> atomic { try_pop(queue); queue++ }
    :: else -> queue = FIRST_QUEUE; break
    od
}

inline request_push_notifications() {
#ifndef WITHOUT_NOTIFICATION_REQUEST
    do
    :: atomic {
           queue < CELLS && is_drained(self) -> is_notification_requested[queue] = true; queue++
       }
    :: atomic { queue == CELLS -> queue = FIRST_QUEUE } break
    od;
#endif
#ifndef WITHOUT_FENCE
    heavy_fence()
#endif
}

inline has_tasks() {
    found = false;
#ifndef WITHOUT_RECHECK
    do
    :: atomic { !found && queue < CELLS -> found = has_task(queue); queue++ }
    :: else -> queue = FIRST_QUEUE; break
    od
#endif
}

/* The workers. */

#define has_stop_request (self == 0 && is_stop_requested)

inline park_worker() {
    prepare_park();
    if
    :: was_last_searcher ->
        can_close = is_draining;
#ifndef WITHOUT_CONTINUATION_CHECK
        can_close = can_close && !has_pending_continuation;
#endif
        request_push_notifications();
        has_tasks();
        if
        :: found -> unpark_worker(self)
        :: !found && can_close -> close_if_all_parked()
        :: else
        fi
    :: else
    fi;
    atomic {
        was_last_searcher = false; can_close = false; has_closed_pool = false; found = false;
        if
#ifndef WITHOUT_STOP_REQUEST_RECHECK
        :: has_stop_request -> unpark_worker(self)
#endif
        :: else
        fi
    }
end_parked:
    stack_position[self] == 0
}

/* The model omits spinning, because a scan that finds no task changes no state. */
inline search_for_task() {
    do
    :: is_closed -> should_exit = true; break
    :: has_stop_request -> break
    :: else ->
        try_find_remote_task();
        if
        :: found -> break
        :: else -> park_worker()
        fi
    od;
    stop_searching()
}

inline run_task() {
    assert(!is_closed);
    if
    :: atomic { spawned_count < SPAWNED -> spawned_count++; found = false } push()
    :: true
    fi;
    if
    :: found = false
    :: blocked_count++;
end_blocked: /* The task never returns, as if it waited for a task that is still queued. */
        false
    fi
}

/* The code spills the remaining tasks to the overflow queue. The model leaves them in the deque. */
inline drain_and_detach() {
    if
    :: has_task(self) -> seq_cst(skip); notify_work_available()
    :: else
    fi
}

inline unregister_worker() {
    seq_cst(worker_count--);
#ifndef WITHOUT_UNPARK_ON_UNREGISTER
    ensure_searcher()
#endif
}

active [WORKERS] proctype Worker() {
    byte queue = FIRST_QUEUE;
    bool found, is_rejected, was_last_searcher, can_close, has_closed_pool, should_exit;
    do
    :: should_exit || has_stop_request -> break
    :: else ->
        try_pop(self);
        if
        :: !found -> try_pop(INJECTION_QUEUE)
        :: else
        fi;
        if
        :: !found -> seq_cst(searching_count++); search_for_task()
        :: else
        fi;
        if
        :: found -> run_task()
        :: else
        fi
    od;
    drain_and_detach();
    unregister_worker()
}

inline remove_pending_continuation() {
    seq_cst(has_pending_continuation = false);
    if
#ifndef WITHOUT_UNPARK_AFTER_CONTINUATION
    :: is_draining -> notify_work_available()
#endif
    :: else
    fi
}

active proctype Producer() {
    bool is_rejected, found;
    do
    :: load(INJECTION_QUEUE) < SUBMITTED ->
        push();
        if
        :: !is_rejected
        :: else -> /* ProducerToken runs the task on this thread. */
            assert(!has_pending_continuation);
            seq_cst(is_notification_requested[INJECTION_QUEUE] = true;
                    popped_count[INJECTION_QUEUE] = load(INJECTION_QUEUE))
        fi
    :: else -> break
    od;
#ifdef CONTINUATION
    remove_pending_continuation()
#endif
}

#if defined(SHRINK) || defined(DRAIN)
active proctype ThreadProvider() {
    bool is_rejected;
#ifdef SHRINK
    is_stop_requested = true;
#ifndef WITHOUT_UNPARK_ON_STOP_REQUEST
    unpark_worker(0);
#endif
#endif
#ifdef DRAIN
    is_draining = true;
#ifndef WITHOUT_UNPARK_ON_DRAIN
    ensure_searcher();
#endif
#endif
}
#endif

active proctype FinalStateCheck() {
    timeout; /* No thread can run, and all store buffers are empty. */
    d_step {
        for (iter : 0 .. CELLS - 1) {
            assert(memory[iter] == popped_count[iter] || blocked_count != 0 && parked_count == 0)
        }
        assert(!is_stop_requested || stack_position[0] == 0);
        assert(!is_draining || blocked_count != 0 || worker_count == 0)
    }
}
