// The streams, events, graphs and memory behind the simulated backend. Only SimulatedBackend.cc
// uses this header; tests use SimulatedBackend.hh.
#pragma once

#include "tests/gpu/support/SimulatedBackend.hh"

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>

// The simulator defines the structs that CUDA's handle types point to.

struct CUgraphNode_st {
    std::function<void()> work;
    PTL::detail::CapturedNodes dependencies;
};

struct CUgraphExec_st {
    std::deque<CUgraphNode_st> nodes;
    /// During capture, the nodes that the next node will depend on.
    PTL::detail::CapturedNodes capture_dependencies;

    /// Runs the nodes in reverse order of capture, as far as the edges allow, so that a missing
    /// edge produces a wrong result.
    void run_nodes() const;
};

/// The machine's mutex protects every member but `capture`, which only the capturing thread uses.
struct CUstream_st {
    std::unique_ptr<CUgraphExec_st> capture;
    std::deque<std::function<void()>> pending_work;
    std::uint64_t launched_count = 0;
    std::uint64_t completed_count = 0;
    std::condition_variable work_available;
};

/// A position in a stream. An event that was never recorded has no stream, and is complete.
struct CUevent_st {
    CUstream_st* stream = nullptr;
    std::uint64_t launched_count = 0;
};

namespace test::simulation {

inline constexpr int device_count = 2;
/// The two devices share this capacity, and each reports it as its total memory.
inline constexpr std::size_t device_capacity_bytes = std::size_t{64} << 20;

/// The calling thread's context: the device that it is bound to, or null.
inline thread_local Device* current_context = nullptr;

int get_ordinal(const Device& device);
/// Returns the calling thread's device and creates its context. Like CUDA, binds an unbound thread
/// to device 0.
int use_current_device();

StreamHandle create_stream();
PTL::detail::EventHandle create_event();

// These two functions throw after `inject_sticky_error`.

/// Returns the position after the work that has been launched on `stream`, which may be null.
CUevent_st get_stream_position(StreamHandle stream);
bool query_position(const CUevent_st& position);

/// Blocks until the work before `position` is complete, or there is a sticky error.
void wait_for_position(CUevent_st position);

/// Frees `memory` in the order of `stream`.
void free_memory_async(void* memory, StreamHandle stream);
/// Blocks until every `free_memory_async` has executed, or there is a sticky error.
void wait_for_pending_frees();

/// Returns the attributes of the allocation that contains `pointer`, or those of pageable memory.
PTL::detail::PointerAttributes find_allocation(const void* pointer);

}  // namespace test::simulation
