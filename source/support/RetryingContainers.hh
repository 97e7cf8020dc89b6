/// \file
/// Standard containers that retry their allocations, for the bookkeeping of accepted work.
/// See PTL/detail/os/AllocationRetry.hh, which also has `RetryingVector`.
#pragma once

#include "PTL/detail/os/AllocationRetry.hh"

#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace PTL::detail {

template <class T>
using RetryingDeque = std::deque<T, RetryingAllocator<T>>;

template <class Key, class T>
using RetryingMap = std::map<Key, T, std::less<>, RetryingAllocator<std::pair<const Key, T>>>;

template <class Key, class T>
using RetryingUnorderedMap = std::unordered_map<Key, T, std::hash<Key>, std::equal_to<>,
                                                RetryingAllocator<std::pair<const Key, T>>>;

template <class Key>
using RetryingUnorderedSet =
    std::unordered_set<Key, std::hash<Key>, std::equal_to<>, RetryingAllocator<Key>>;

}  // namespace PTL::detail
