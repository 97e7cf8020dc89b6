#include "Progress.hh"

#include <unistd.h>

#include <format>
#include <iostream>
#include <string>

Progress::Progress(std::int64_t step_count)
    : step_count_(step_count), is_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
    if (is_terminal_ && shown_percent_ != 0) std::cerr << '\n';
}

void Progress::advance() {
    const std::lock_guard lock(mutex_);
    const auto percent = static_cast<int>(100 * ++completed_count_ / step_count_);
    const int interval = is_terminal_ ? 1 : 25;
    if (percent / interval == shown_percent_ / interval) return;
    shown_percent_ = percent;

    if (is_terminal_) {
        const std::string bar(static_cast<std::size_t>(percent / 2), '#');
        std::cerr << std::format("\rprogress  [{:<50}] {}%", bar, percent);
    } else {
        std::cerr << std::format("progress  {}%\n", percent);
    }
}
