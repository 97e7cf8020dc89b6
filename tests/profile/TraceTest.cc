// A process reads PTL_TRACE only once, so each traced program runs in a new process.

#include "tests/gpu/support/GpuTest.hh"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

namespace test {
namespace {

namespace fs = std::filesystem;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;
using NameSet = std::multiset<std::string>;

struct ParsedTrace {
    NameSet thread_names;
    NameSet nested_ranges;
    NameSet async_ranges;

    /// Parses the file, and checks that every range ends, no earlier than it began.
    explicit ParsedTrace(const fs::path& path) {
        std::map<int, std::vector<nlohmann::json>> stacks;
        std::map<std::string, int> open_counts;
        const nlohmann::json trace = nlohmann::json::parse(std::ifstream(path));
        for (const nlohmann::json& event : trace.at("traceEvents")) {
            const std::string phase = event["ph"];
            if (phase == "M" && event["name"] == "thread_name")
                thread_names.insert(event["args"]["name"]);
            if (phase == "B") stacks[event["tid"]].push_back(event);
            if (phase == "E") {
                std::vector<nlohmann::json>& stack = stacks[event["tid"]];
                EXPECT_LE(stack.at(stack.size() - 1)["ts"], event["ts"]);
                nested_ranges.insert(stack.back()["name"]);
                stack.pop_back();
            }
            if (phase == "b" || phase == "e")
                open_counts[event.at("id2").dump() + event["name"].dump()] += phase == "b" ? 1 : -1;
            if (phase == "e") async_ranges.insert(event["name"]);
        }
        for (const auto& [thread_id, stack] : stacks) EXPECT_THAT(stack, testing::IsEmpty());
        for (const auto& [range_key, count] : open_counts) EXPECT_EQ(count, 0) << range_key;
    }
};

class TraceOutput : public testing::Test {
protected:
    ~TraceOutput() override { fs::remove_all(output_directory); }

    /// Runs `program` in a new process. The whitespace around the path must be ignored.
    template <class Program>
    void run_traced(Program program) {
        fs::create_directory(output_directory);
        const ScopedEnvironment environment{
            {"PTL_TRACE", (' ' + trace_path.string() + "\r\n").c_str()}};
        PTL_RUN_IN_NEW_PROCESS(program);
    }

    const fs::path output_directory = testing::UnitTest::GetInstance()->current_test_info()->name();
    const fs::path trace_path = output_directory / "run.json";
};

TEST_F(TraceOutput, ContainsWorkersTasksNodesWaitsAndGpuItems) {
    run_traced([] {
        static PTL::ThreadPool pool(2);
        PTL::TaskGroup<void> group(&pool);
        group.set_name("decode");
        for (int i = 0; i < 3; ++i) group.exec([] {});
        group.join();
        PTL::Promise<void> unset_promise;
        EXPECT_FALSE(unset_promise.get_future().wait_for(1ms));
        PTL::Graph graph;
        graph.add("blur", [](gpu::Context& /*context*/) {}).precede(graph.add("save", [] {}));
        graph.run(pool).get();
    });
    const ParsedTrace trace(trace_path);
    EXPECT_THAT(trace.thread_names,
                UnorderedElementsAre("PTL worker 1", "PTL worker 2", "PTL GPU 0"));
    EXPECT_EQ(trace.nested_ranges.count("decode"), 3);
    EXPECT_THAT(trace.nested_ranges, IsSupersetOf({"wait for a future", "blur", "save"}));
    EXPECT_THAT(trace.async_ranges, ElementsAre("blur"));
}

TEST_F(TraceOutput, EscapesNamesAndReplacesInvalidUtf8) {
    const std::string special_name = "\"},{\"\\u\n\t\x01%s é漢🙂" + std::string(100'000, 'x');
    run_traced([&] {
        const PTL::ProfileRange valid_range(special_name);
        const PTL::ProfileRange invalid_range("a\xFF\xC0\x80\xED\xA0\x80z\xE6\xBC");
        const PTL::ProfileRange unnamed_range(nullptr);
    });
    EXPECT_THAT(ParsedTrace(trace_path).nested_ranges,
                UnorderedElementsAre(special_name, "a������z��", ""));
}

TEST_F(TraceOutput, LosesNoEventAndBoundsMemory) {
    constexpr std::size_t range_count = is_sanitized_build ? 3000 : 60'000;
    run_traced([] {
        PTL::ThreadPool pool(3);
        const std::size_t initial_bytes = get_heap_usage_bytes();
        PTL::parallel_for(pool, 0, range_count,
                          [](auto) { const PTL::ProfileRange range("item"); });
        EXPECT_LE(get_heap_usage_bytes(), initial_bytes + (std::size_t{1} << 20));
    });
    EXPECT_EQ(ParsedTrace(trace_path).nested_ranges.count("item"), range_count);
}

TEST_F(TraceOutput, ContainsRangesOfExitHandlers) {
    run_traced([] {
        std::atexit([] { const PTL::ProfileRange range("last"); });
        const PTL::ProfileRange range("first");
    });
    EXPECT_THAT(ParsedTrace(trace_path).nested_ranges, UnorderedElementsAre("first", "last"));
}

TEST_F(TraceOutput, UsesSeparateFileInForkedChild) {
    PTL_SKIP_UNLESS_FORK_WORKS();
    run_traced([] {
        const auto record_range = [](const char* name) { const PTL::ProfileRange range(name); };
        record_range("parent");
        EXPECT_EQ(run_in_forked_child([] { std::exit(0); }), 0);
        EXPECT_EQ(run_in_forked_child([&] { record_range("child"), std::exit(0); }), 0);
    });
    EXPECT_THAT(ParsedTrace(trace_path).nested_ranges, ElementsAre("parent"));
    fs::remove(trace_path);
    const std::vector<fs::path> other_paths(fs::directory_iterator(output_directory), {});
    ASSERT_EQ(other_paths.size(), 1);
    EXPECT_THAT(other_paths[0].filename().string(), testing::MatchesRegex(R"(run\..+\.json)"));
    EXPECT_THAT(ParsedTrace(other_paths[0]).nested_ranges, ElementsAre("child"));
}

TEST_F(TraceOutput, ReportsUnwritablePath) {
    for (const char* path : {"no/such/directory.json", ".", "/dev/full"}) {
        const ScopedEnvironment environment{{"PTL_TRACE", path}};
        PTL_RUN_IN_NEW_PROCESS([path] {
            const auto throws_write_error =
                throws_with_message<std::system_error>("cannot write \"" + std::string(path));
            EXPECT_THAT([] { PTL::ThreadPool(1); }, throws_write_error);
            const FailureRecorder recorder;
            for (int i = 0; i < 2; ++i) const PTL::ProfileRange range("lost");
            EXPECT_THAT(recorder.get_messages(), ElementsAre(HasSubstr("PTL_TRACE")));
        });
    }
}

}  // namespace
}  // namespace test
