#pragma once

#include <cstdint>
#include <mutex>

/// Reports progress on standard error: as a bar on a terminal, and otherwise in at most four lines.
class Progress {
public:
    explicit Progress(std::int64_t step_count);
    ~Progress();

    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    /// Counts one completed step. Any thread may call it.
    void advance();

private:
    const std::int64_t step_count_;
    const bool is_terminal_;

    std::mutex mutex_;  ///< Protects the fields below, and serializes the output.
    std::int64_t completed_count_ = 0;
    int shown_percent_ = 0;
};
