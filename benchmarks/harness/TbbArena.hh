#pragma once

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

namespace bench {

/// A oneTBB arena with `thread_count` threads, which include the main thread.
struct TbbArena {
    explicit TbbArena(int thread_count)
        : parallelism_limit(tbb::global_control::max_allowed_parallelism,
                            static_cast<std::size_t>(thread_count)),
          arena(thread_count) {}

    tbb::global_control parallelism_limit;
    tbb::task_arena arena;
};

}  // namespace bench
