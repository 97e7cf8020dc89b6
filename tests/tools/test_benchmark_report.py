"""Runs benchmarks/report.py on small result files, as a user would."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {"CPU": "Test CPU", "CPU count": "16", "Compiler": "GCC 16"}


def make_row(
    name: str,
    libraries: dict[str, list[float]],
    table: str = "loops",
    thread_count: int = 16,
    unit: str = "ns",
) -> dict[str, object]:
    return {
        "table": table,
        "name": name,
        "thread_count": thread_count,
        "unit": unit,
        "higher_is_better": unit == "GB/s",
        "libraries": {
            library: {"samples": samples, "cpu_samples": samples}
            for library, samples in libraries.items()
        },
    }


class BenchmarkReportTest(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write_results(self, relative_path: str, *rows: dict[str, object]) -> None:
        path = self.directory / relative_path
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({"environment": ENVIRONMENT, "rows": rows}), encoding="utf-8")

    def run_report(self, *arguments: str, expected_status: int = 0) -> str:
        process = subprocess.run(
            [sys.executable, "-B", REPOSITORY_ROOT / "benchmarks" / "report.py", *arguments],
            cwd=self.directory,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual(process.returncode, expected_status, process.stdout + process.stderr)
        return process.stdout + process.stderr

    def update_table(self, table: str) -> str:
        document = self.directory / "page.md"
        document.write_text(f"Intro\n<!-- table: {table} -->\nstale\n<!-- end table -->\nOutro\n")
        self.run_report("update", "run", "--document", "page.md")
        return document.read_text(encoding="utf-8")

    def test_update_replaces_only_the_text_between_markers(self) -> None:
        self.write_results(
            "run/a.json",
            make_row("Loop", {"PTL": [4], "oneTBB": [2]}, thread_count=2),
            make_row("Loop", {"PTL": [9, 10, 11], "OpenMP": [50], "oneTBB": [20], "PTL, C": [1]}),
        )
        text = self.update_table("loops")
        self.assertIn("| Loop | ns | 10.0 ±10% | oneTBB | 20.0 | 2.00 | 2.00 | **0.50** |", text)
        self.assertIn("16 CPUs (Test CPU), GCC 16", text)
        self.assertRegex(text, r"(?s)\AIntro\n.*\nOutro\n\Z")
        self.assertNotIn("stale", text)
        self.assertIn("| Loop | C | ns | 1.00 | 0.100 |", self.update_table("interfaces"))

    def test_update_keeps_a_table_without_results(self) -> None:
        self.write_results("run/a.json", make_row("Loop", {"PTL": [1]}))
        self.assertIn("stale", self.update_table("sorts"))

    def test_best_baseline_of_a_rate_has_the_highest_value(self) -> None:
        libraries: dict[str, list[float]] = {"PTL": [40], "slow": [5], "fast": [10]}
        self.write_results("run/a.json", make_row("Copy", libraries, thread_count=0, unit="GB/s"))
        self.assertIn("| fast | 10.0 | 4.00 | slow: 5.00 |", self.update_table("loops"))

    def test_scaling_is_relative_to_ptl_on_the_fewest_threads(self) -> None:
        self.write_results(
            "run/a.json",
            make_row("Tree", {"PTL": [8], "oneTBB": [16]}, "scaling", thread_count=1),
            make_row("Tree", {"PTL": [4], "oneTBB": [8]}, "scaling", thread_count=2),
        )
        self.assertIn("| Tree | oneTBB | 0.500 | 1.00 |", self.update_table("scaling"))
        self.assertRegex(self.run_report("show", "run"), r"2 \|#{60} 2.00")

    def test_show_marks_slower_rows_and_lists_them_first(self) -> None:
        self.write_results(
            "run/a.json",
            make_row("Fast", {"PTL": [1], "oneTBB": [2]}),
            make_row("Slow", {"PTL": [2], "oneTBB": [1]}),
        )
        self.assertRegex(self.run_report("show", "run"), r"\n! 0.500 .*Slow.*\n  2.00 .*Fast")

    def test_compare_flags_only_changes_beyond_the_spread(self) -> None:
        self.write_results(
            "before/a.json",
            make_row("Noisy", {"PTL": [60, 100, 140]}),
            make_row("Tiny change", {"PTL": [100]}),
            make_row("Fibonacci(34)", {"PTL": [99, 100, 101], "oneTBB": [1]}),
        )
        self.write_results(
            "after/a.json",
            make_row("Noisy", {"PTL": [120]}),
            make_row("Tiny change", {"PTL": [104]}),
            make_row("Fibonacci(34)", {"PTL": [119, 120], "oneTBB": [9]}),
        )
        self.write_results("after/b.json", make_row("Fibonacci(34)", {"PTL": [121]}))
        output = self.run_report(
            "compare", "before", "after", "--write-filter=f", expected_status=1
        )
        self.assertRegex(output, r"worse +0.83 .*Fibonacci.*\(3 and 3 samples\)")
        self.assertIn("1 worse, 0 better, 2 same", output)
        pattern = re.compile((self.directory / "f").read_text(encoding="utf-8"))
        self.assertRegex("loops/Fibonacci(34)/PTL", pattern)
        self.assertNotRegex("loops/Noisy/PTL", pattern)
        self.assertIn("0 worse, 1 better", self.run_report("compare", "after", "before"))

    def test_compare_fails_if_a_row_is_missing(self) -> None:
        self.write_results("before.json", make_row("A", {"PTL": [1]}), make_row("B", {"PTL": [1]}))
        self.write_results("after.json", make_row("A", {"PTL": [1]}), make_row("B", {}))
        output = self.run_report("compare", "before.json", "after.json", expected_status=1)
        self.assertRegex(output, "missing +loops/B")

    def test_invalid_input_is_named_in_the_error(self) -> None:
        (self.directory / "empty").mkdir()
        (self.directory / "other.json").write_text("[]")
        for path in ("empty", "other.json", "absent.json"):
            self.assertIn(path, self.run_report("show", path, expected_status=2))


if __name__ == "__main__":
    unittest.main()
