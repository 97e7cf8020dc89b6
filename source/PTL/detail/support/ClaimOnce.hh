/// \file
/// Enforcement of operations that may be called only once.
#pragma once

#include <atomic>

namespace PTL::detail {

/// A one-byte atomic flag that exactly one of any number of concurrent callers can claim.
class ClaimOnce {
public:
    /// Returns true for the first call, and false for all later calls.
    bool try_claim() noexcept { return !is_claimed_.exchange(true); }

    /// Claims the flag, or throws `Exception(reason)` if it has already been claimed.
    template <class Exception, class Reason>
    void claim_or_throw(Reason reason) {
        if (!try_claim()) throw Exception(reason);
    }

    bool is_claimed() const noexcept { return is_claimed_.load(); }

    /// Undoes the caller's claim, after the operation has failed without any effect.
    void reset() noexcept { is_claimed_.store(false); }

private:
    std::atomic<bool> is_claimed_{false};
};

}  // namespace PTL::detail
