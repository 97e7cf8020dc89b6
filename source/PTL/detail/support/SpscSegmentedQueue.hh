/// \file
/// An unbounded single-producer, single-consumer queue.
#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Atomic.hh"

#include <cstdint>
#include <memory>
#include <utility>

namespace PTL::detail {

/// A lock-free FIFO queue that stores its entries in a linked list of arrays (segments), so the
/// address of an entry never changes.
///
/// One thread at a time may act as the producer, and one as the consumer. `push_count_` publishes
/// the entries and the links between segments. Entries are default-initialized when their segment
/// is allocated, and destroyed when it is freed, not by `pop`.
template <class Entry>
class SpscSegmentedQueue {
public:
    SpscSegmentedQueue() = default;
    SpscSegmentedQueue(const SpscSegmentedQueue&) = delete;
    SpscSegmentedQueue& operator=(const SpscSegmentedQueue&) = delete;

    ~SpscSegmentedQueue() {
        while (head_segment_) free_head_segment();
    }

    /// Appends an entry and returns it. `initialize(entry)` runs before the consumer can see it,
    /// and must not throw. If allocation throws, the queue is unchanged. Only the producer may call
    /// it.
    template <class Initializer>
    Entry& push(Initializer initialize) {
        // The load is relaxed because only the producer writes the count.
        const std::uint64_t index = push_count_.load(std::memory_order_relaxed);
        if (PTL_UNLIKELY(tail_ == tail_end_)) append_segment(index);
        Entry& entry = *tail_++;
        initialize(entry);
        // Release pairs with the acquire in `get_push_count`.
        push_count_.store(index + 1, std::memory_order_release);
        return entry;
    }

    /// Returns the number of entries that have ever been pushed. Any thread may call it.
    std::uint64_t get_push_count() const noexcept {
        return push_count_.load(std::memory_order_acquire);
    }

    /// Returns the number of entries that have ever been popped. Only the consumer may call it.
    std::uint64_t get_pop_count() const noexcept { return pop_count_; }

    /// Returns the oldest entry, and may invalidate popped ones. Only the consumer may call it,
    /// after it has seen `get_push_count() > get_pop_count()`.
    Entry& front() noexcept {
        PTL_ASSERT(pop_count_ < push_count_.load(std::memory_order_relaxed), "the queue is empty");
        if (PTL_UNLIKELY(head_ == head_end_)) {
            if (head_) free_head_segment();
            head_ = head_segment_->entries.get();
            head_end_ = head_ + head_segment_->entry_count;
        }
        return *head_;
    }

    /// Removes the entry that `front` has returned. Only the consumer may call it.
    void pop() noexcept {
        PTL_ASSERT(head_ != head_end_, "call front() before pop()");
        ++head_;
        ++pop_count_;
    }

private:
    // Each segment is about as large as all earlier ones together. The first fits the per-thread
    // cache of `malloc`, and the largest is below the size at which `malloc` calls `mmap`.
    static constexpr std::uint64_t min_segment_bytes = 512;
    static constexpr std::uint64_t max_segment_bytes = 64 * std::uint64_t{1024};

    struct Segment {
        std::unique_ptr<Entry[]> entries;
        std::size_t entry_count;
        Segment* next_segment = nullptr;
    };

    void append_segment(std::uint64_t push_count) {
        const std::uint64_t size_bytes = min_segment_bytes + (push_count * sizeof(Entry));
        const std::size_t entry_count =
            1 + ((size_bytes < max_segment_bytes ? size_bytes : max_segment_bytes) / sizeof(Entry));
        auto* segment = new Segment{std::unique_ptr<Entry[]>(new Entry[entry_count]), entry_count};
        (tail_segment_ ? tail_segment_->next_segment : head_segment_) = segment;
        tail_segment_ = segment;
        tail_ = segment->entries.get();
        tail_end_ = tail_ + entry_count;
    }

    void free_head_segment() noexcept {
        delete std::exchange(head_segment_, head_segment_->next_segment);
    }

    // The producer's state.
    Segment* tail_segment_ = nullptr;
    Entry* tail_ = nullptr;  ///< The next unused entry of `tail_segment_`.
    Entry* tail_end_ = nullptr;
    Atomic<std::uint64_t> push_count_{0};

    // The consumer's state. The producer writes `head_segment_` once, in its first `push`.
    Segment* head_segment_ = nullptr;
    Entry* head_ = nullptr;  ///< The oldest entry of `head_segment_`, or null before `front`.
    Entry* head_end_ = nullptr;
    std::uint64_t pop_count_ = 0;
};

}  // namespace PTL::detail
