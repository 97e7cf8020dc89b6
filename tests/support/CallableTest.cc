// Tests of the helpers that bind, refer to and invoke callables.

#include "PTL/detail/support/Bind.hh"
#include "PTL/detail/support/FunctionRef.hh"
#include "PTL/detail/support/Invoke.hh"
#include "tests/harness/Expectations.hh"

#include <functional>
#include <memory>
#include <string>
#include <type_traits>

namespace test {
namespace {

using PTL::detail::bind_arguments;
using PTL::detail::FunctionRef;
using PTL::detail::invoke_preferring_rvalues;

TEST(FunctionRef, CallsOriginalCallableWithReferenceArguments) {
    // The capture makes the lambda move-only, so the reference cannot have copied it.
    const auto add_scaled = [factor = std::make_unique<int>(3)](int& total, int value) {
        total += *factor * value;
    };
    const FunctionRef<int&, int> reference(add_scaled);
    int total = 1;
    reference(total, 2);
    EXPECT_EQ(total, 7);
}

TEST(FunctionRef, CopyRefersToCallableNotToSourceReference) {
    std::string calls;
    const auto append_a = [&] { calls += 'a'; };
    const auto append_b = [&] { calls += 'b'; };
    FunctionRef<> source(append_a);
    const FunctionRef<> copy(source);
    source = append_b;
    copy();
    source();
    EXPECT_EQ(calls, "ab");
}

TEST(InvokePreferringRvalues, MovesIntoValueParameter) {
    const auto consume = [](int& total, std::unique_ptr<int> value) { return total += *value; };
    int total = 1;
    EXPECT_EQ(invoke_preferring_rvalues(consume, total, std::make_unique<int>(4)), 5);
    EXPECT_EQ(total, 5);
}

TEST(InvokePreferringRvalues, SelectsRvalueOverloadIfBothExist) {
    struct Overloads {
        std::string operator()(int& /*value*/) const { return "lvalue"; }
        std::string operator()(int&& /*value*/) const { return "rvalue"; }
    };
    const Overloads overloads;
    int variable = 0;
    EXPECT_EQ(invoke_preferring_rvalues(overloads, 0), "rvalue");
    EXPECT_EQ(invoke_preferring_rvalues(overloads, variable), "lvalue");
}

TEST(InvokePreferringRvalues, PassesLvalueIfRvalueDoesNotBind) {
    const auto increment = [](int& value) -> int& { return ++value; };
    int variable = 1;
    const int& result = invoke_preferring_rvalues(increment, static_cast<int&&>(variable));
    EXPECT_EQ(&result, &variable);
    EXPECT_EQ(variable, 2);
}

TEST(BindArguments, CopiesArgumentsExceptReferenceWrappers) {
    int copied = 1;
    int referenced = 10;
    auto call = bind_arguments(std::plus<int>{}, copied, std::ref(referenced));
    ++copied;
    ++referenced;
    EXPECT_EQ(call(), copied - 1 + referenced);
}

TEST(BindArguments, MovesMoveOnlyArgumentIntoCall) {
    const auto dereference = [](std::unique_ptr<int> value) { return *value; };
    EXPECT_EQ(bind_arguments(dereference, std::make_unique<int>(3))(), 3);
}

TEST(BindArguments, ReturnsCallableItselfWithoutArguments) {
    const auto fn = [] {};
    EXPECT_EQ(&bind_arguments(fn), &fn);
}

}  // namespace
}  // namespace test
