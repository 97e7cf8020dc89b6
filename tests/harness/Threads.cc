#include "tests/harness/Threads.hh"

#include "tests/harness/Latch.hh"
#include "tests/harness/System.hh"

#include <algorithm>
#include <thread>
#include <vector>

namespace test {

void run_on_threads(int thread_count, const std::function<void(int)>& fn) {
    Latch start(thread_count);
    std::vector<std::thread> threads;
    threads.reserve(static_cast<std::size_t>(thread_count));
    for (int thread_index = 0; thread_index < thread_count; ++thread_index) {
        threads.emplace_back([&, thread_index] {
            start.arrive_and_wait();
            fn(thread_index);
        });
    }
    for (std::thread& thread : threads) thread.join();
}

int get_worker_thread_count() {
    const auto is_worker = [](const std::string& name) { return name.starts_with("PTL worker"); };
    return static_cast<int>(std::ranges::count_if(get_thread_names(), is_worker));
}

}  // namespace test
