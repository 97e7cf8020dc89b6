// A module like a Python extension: it is loaded with dlopen and has 32 KiB of thread-local data.

#include <PTL/PTL.hh>

#include <array>

namespace {

thread_local std::array<long, 4096> scratch;

// This pool starts, runs a task and stops while the dynamic loader holds its lock.
PTL::ThreadPool static_pool(2);
const long zero = PTL::async(static_pool, [] { return PTL::async([] { return 0L; }); }).get();

}  // namespace

extern "C" __attribute__((visibility("default"))) long sum_below(long limit) {
    PTL::ThreadPool pool(3);
    PTL::TaskGroup<long> group(std::plus<>{}, &pool);
    for (long i = 0; i < limit; ++i) {
        group.exec([i] {
            return PTL::async([i] { return scratch.at(static_cast<std::size_t>(i)) += i; });
        });
    }
    return PTL::async([total = group.join()] { return total + zero; }).get();
}
