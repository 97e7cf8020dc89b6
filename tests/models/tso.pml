/* The x86 memory model (total store order). Each thread has a FIFO store buffer, and the oldest
 * store in a buffer may be written to memory at any time.
 *
 * A model defines THREADS and CELLS, includes this file, and then declares its threads.
 *
 *   C++                                     Promela
 *   a plain, relaxed or release store       store(CELL, value)
 *   any load of such a variable             load(CELL)
 *   a seq_cst store, a read-modify-write    seq_cst(statements)
 *
 * A variable that has only seq_cst writes is never in a store buffer, so it is an ordinary global.
 * -DNO_HEAVY_FENCE models a system on which the heavy fence is unavailable.
 *
 * The models reset each local variable to 0 after its last use, so that Spin merges states that
 * differ only in dead values. */

#ifndef BUFFER
#define BUFFER 4 /* The capacity of a store buffer. A thread blocks while its buffer is full. */
#endif

byte memory[CELLS];
chan buffer[THREADS] = [BUFFER] of { byte, byte };
byte buffered[THREADS * CELLS]; /* A thread's newest buffered value of a cell plus 1, or 0. */
byte fence_mask[THREADS];       /* The threads whose buffers a heavy fence has yet to see empty. */
hidden byte iter;

#define self (_pid - THREADS)
#define bit_mask(n) (1 << (n))
#define is_drained(thread) (len(buffer[thread]) == 0)
#define forwarded(cell) buffered[self * CELLS + cell]

#define load(cell) (forwarded(cell) -> forwarded(cell) - 1 : memory[cell])
#define store(cell, value) atomic { buffer[self] ! cell, value; forwarded(cell) = (value) + 1 }
#define seq_cst(...) atomic { is_drained(self) -> __VA_ARGS__ }

/* Returns when the store buffer of each thread has been empty at least once since the call. */
inline heavy_fence() {
#ifdef NO_HEAVY_FENCE
    skip
#else
    d_step {
        for (iter : 0 .. THREADS - 1) {
            fence_mask[self] = fence_mask[self] | (is_drained(iter) -> 0 : bit_mask(iter))
        }
    }
    fence_mask[self] == 0
#endif
}

inline lock(cell) { atomic { is_drained(self) && !memory[cell] -> memory[cell] = 1 } }
inline unlock(cell) { store(cell, 0) }

/* Writes the buffered stores of one thread to memory, oldest first. */
active [THREADS] proctype StoreBuffer() {
    byte cell, value;
end:
    do
    :: d_step {
           buffer[_pid] ? cell, value;
           memory[cell] = value;
           if
           :: buffer[_pid] ?? [eval(cell), _]
           :: else -> buffered[_pid * CELLS + cell] = 0
           fi;
           for (iter : 0 .. THREADS - 1) {
               fence_mask[iter] = fence_mask[iter] & ~(is_drained(_pid) -> bit_mask(_pid) : 0)
           }
           cell = 0; value = 0
       }
    od
}
