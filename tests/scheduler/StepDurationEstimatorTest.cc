#include "scheduler/StepDurationEstimator.hh"

#include <gtest/gtest.h>

#include <chrono>

namespace test {
namespace {

using namespace std::chrono_literals;
using PTL::detail::StepDurationEstimator;
namespace tuning = PTL::detail::tuning;

constexpr std::chrono::nanoseconds min_parallel_duration = 500ns;

void record_samples(StepDurationEstimator& estimator, std::chrono::nanoseconds duration,
                    int sample_count) {
    for (int i = 0; i < sample_count; ++i)
        estimator.record_step_duration(duration, min_parallel_duration);
}

/// Returns the number of steps between the next two samples.
int measure_sample_period(StepDurationEstimator& estimator) {
    while (!estimator.should_sample()) continue;
    int step_count = 1;
    while (!estimator.should_sample()) ++step_count;
    return step_count;
}

TEST(StepDurationEstimator, AssumesLongStepsAndSamplesFirstStep) {
    StepDurationEstimator estimator;
    EXPECT_TRUE(estimator.has_long_steps());
    EXPECT_TRUE(estimator.should_sample());
}

TEST(StepDurationEstimator, SamplesShorterStepsLessOften) {
    StepDurationEstimator estimator;
    record_samples(estimator, 200ns, 50);
    EXPECT_FALSE(estimator.has_long_steps());
    EXPECT_EQ(measure_sample_period(estimator), tuning::short_step_sample_period);

    record_samples(estimator, 40ns, 50);
    EXPECT_EQ(measure_sample_period(estimator), tuning::trivial_step_sample_period);

    record_samples(estimator, 2us, 50);
    EXPECT_TRUE(estimator.has_long_steps());
    EXPECT_EQ(measure_sample_period(estimator), tuning::long_step_sample_period);
}

TEST(StepDurationEstimator, RecoversQuicklyFromOneOutlier) {
    StepDurationEstimator estimator;
    record_samples(estimator, 1s, 1);
    EXPECT_TRUE(estimator.has_long_steps());
    record_samples(estimator, 40ns, 20);
    EXPECT_FALSE(estimator.has_long_steps());
}

}  // namespace
}  // namespace test
