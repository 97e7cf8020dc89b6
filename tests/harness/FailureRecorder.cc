#include "tests/harness/FailureRecorder.hh"

#include <atomic>

namespace test {
namespace {

std::atomic<FailureRecorder*> current_recorder{nullptr};

}  // namespace

FailureRecorder::FailureRecorder() {
    current_recorder = this;
    previous_handler_ = PTL::set_failure_handler(record_failure);
}

FailureRecorder::~FailureRecorder() {
    PTL::set_failure_handler(previous_handler_);
}

std::vector<std::string> FailureRecorder::get_messages() const {
    const std::lock_guard lock(mutex_);
    return messages_;
}

void FailureRecorder::record_failure(std::string_view origin, const std::exception_ptr& exception) {
    FailureRecorder& recorder = *current_recorder;
    const std::lock_guard lock(recorder.mutex_);
    recorder.messages_.push_back(std::string(origin) + ": " +
                                 PTL::detail::get_exception_message(exception));
}

}  // namespace test
