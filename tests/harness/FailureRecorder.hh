/// \file
/// Inspection of the exceptions that reach the failure handler.
#pragma once

#include <PTL/Failure.hh>

#include <mutex>
#include <string>
#include <vector>

namespace test {

/// Installs a failure handler that records each report, for a scope. Without a recorder, any report
/// fails the test. Only one recorder may exist at a time.
class FailureRecorder {
public:
    FailureRecorder();
    ~FailureRecorder();

    FailureRecorder(const FailureRecorder&) = delete;
    FailureRecorder& operator=(const FailureRecorder&) = delete;

    /// Returns the reports so far, each as "origin: exception message".
    std::vector<std::string> get_messages() const;

private:
    static void record_failure(std::string_view origin, const std::exception_ptr& exception);

    mutable std::mutex mutex_;
    std::vector<std::string> messages_;
    PTL::FailureHandler previous_handler_;
};

}  // namespace test
